//! Putting Haltproof's contracts and accounts on a chain, before its first checkpoint.

use alloy::{
    eips::eip2935::HISTORY_STORAGE_ADDRESS,
    genesis::GenesisAccount,
    primitives::{Address, Bytes},
};
use haltproof_contracts::{genesis, stand_ins};
use haltproof_fixtures::{Account, Behaviour};

use super::{state::State, tokens::Entry};
use crate::{
    NodeError,
    node::{Query, Write},
};

/// What a node's state is when it starts.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Empty,
    /// It forks a chain that holds our whole world.
    Ours,
    Real,
}

impl State {
    pub(super) fn furnish(&mut self, start: Start) -> Result<(), NodeError> {
        // Only Anvil would keep this contract up to date, at the price of a read from its source for every block.
        self.ledger.write(Write::Code(HISTORY_STORAGE_ADDRESS, Bytes::new()))?;
        match start {
            Start::Empty => {
                genesis(self.spec).iter().try_for_each(|(&address, account)| self.install(address, account))?
            }
            Start::Ours => self.own_tokens.extend(self.spec.tokens.iter().map(|token| token.address)),
            Start::Real => self.overlay()?,
        }
        self.ledger.checkpoint()
    }

    /// Keeps the real tokens, and gives our pools and accounts as much of each as they have in our own world.
    fn overlay(&mut self) -> Result<(), NodeError> {
        let world = genesis(self.spec);
        let accounts = Account::ALL.map(Account::address);
        for address in stand_ins(self.spec).into_keys().chain(accounts) {
            self.install(address, &world[&address])?;
        }
        let holders: Vec<_> = self.spec.pools().map(|pool| pool.address).chain(accounts).collect();
        for token in self.spec.tokens.iter().filter(|token| !token.is_native()) {
            let ours = &world[&token.address];
            if matches!(token.behaviour, Behaviour::Taxed { .. } | Behaviour::Undocumented) {
                self.install(token.address, ours)?;
            } else if !self.ledger.read::<Bytes>(Query::Code(token.address))?.is_empty() {
                for entry in holders.iter().copied().map(Entry::Balance) {
                    if let Some(&amount) = ours.storage.as_ref().and_then(|storage| storage.get(&entry.own_slot())) {
                        self.set(token.address, entry, amount.into())?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Code is written even when there is none: our accounts' keys are public, so anyone may have delegated them.
    fn install(&mut self, address: Address, account: &GenesisAccount) -> Result<(), NodeError> {
        if self.spec.token(address).is_some() {
            self.own_tokens.insert(address);
        }
        let fields = [
            Write::Code(address, account.code.clone().unwrap_or_default()),
            Write::Nonce(address, account.nonce.unwrap_or(0)),
            Write::Balance(address, account.balance),
        ];
        let slots = account.storage_slots().map(|(slot, word)| Write::Storage(address, slot.into(), word));
        fields.into_iter().chain(slots).try_for_each(|write| self.ledger.write(write))
    }
}
