//! Reading and setting what accounts hold, in tokens of any storage layout.

use std::collections::BTreeSet;

use alloy::{
    primitives::{Address, B256, Bytes, U256},
    rpc::types::{AccessListResult, TransactionRequest, state::StateOverridesBuilder},
    sol_types::SolCall,
};
use haltproof_contracts::{allowance_slot, balance_slot, erc20};
use haltproof_primitives::task::NATIVE;

use super::{Chain, state::State};
use crate::{
    NodeError,
    error::Error,
    node::{Call, Query, Write},
    rpc::decode,
};

impl Chain {
    /// The zero address stands for the chain's own coin.
    pub async fn balance(&self, token: Address, holder: Address) -> Result<U256, NodeError> {
        self.act(|state| match token {
            NATIVE => state.ledger.read(Query::Balance(holder)),
            _ => state.get(token, Entry::Balance(holder)),
        })
    }

    pub async fn allowance(&self, token: Address, owner: Address, spender: Address) -> Result<U256, NodeError> {
        self.act(|state| state.get(token, Entry::Allowance(owner, spender)))
    }

    /// Mines no block, and leaves the token's total supply alone.
    pub async fn set_balance(&self, token: Address, holder: Address, amount: U256) -> Result<(), NodeError> {
        self.act(|state| match token {
            NATIVE => state.ledger.write(Write::Balance(holder, amount)),
            _ => state.set(token, Entry::Balance(holder), amount),
        })
    }

    pub async fn set_allowance(
        &self,
        token: Address,
        owner: Address,
        spender: Address,
        amount: U256,
    ) -> Result<(), NodeError> {
        self.act(|state| state.set(token, Entry::Allowance(owner, spender), amount))
    }
}

/// A number that a token keeps.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Balance(Address),
    Allowance(Address, Address),
}

impl Entry {
    fn getter(self) -> Vec<u8> {
        match self {
            Self::Balance(holder) => erc20::balanceOfCall::new((holder,)).abi_encode(),
            Self::Allowance(owner, spender) => erc20::allowanceCall::new((owner, spender)).abi_encode(),
        }
    }

    /// Where Haltproof's own tokens keep it.
    pub(super) fn own_slot(self) -> B256 {
        match self {
            Self::Balance(holder) => balance_slot(holder),
            Self::Allowance(owner, spender) => allowance_slot(owner, spender),
        }
    }

    fn of_a_stranger(self) -> Self {
        match self {
            Self::Balance(holder) => Self::Balance(!holder),
            Self::Allowance(owner, spender) => Self::Allowance(!owner, spender),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Balance(_) => "a balance",
            Self::Allowance(..) => "an allowance",
        }
    }
}

/// A storage slot, and the contract that it belongs to.
type Cell = (Address, B256);

impl State {
    pub(super) fn call(&self, to: Address, data: Bytes) -> Box<Call> {
        let mut call = Call { request: TransactionRequest::default().to(to).input(data.into()), ..Call::default() };
        call.block.time = Some(self.now.as_secs());
        Box::new(call)
    }

    fn get(&mut self, token: Address, entry: Entry) -> Result<U256, NodeError> {
        self.probe(token, entry, None)?
            .ok_or_else(|| NodeError::unexpected(format!("no token at {token} tells {}", entry.name())))
    }

    pub(super) fn set(&mut self, token: Address, entry: Entry, amount: U256) -> Result<(), NodeError> {
        let ((contract, slot), word) = if self.own_tokens.contains(&token) {
            ((token, entry.own_slot()), amount)
        } else {
            self.search(token, entry, amount)?
        };
        self.ledger.write(Write::Storage(contract, slot.into(), word))
    }

    /// Finds a cell, and a word for it, with which the token reports `amount`.
    ///
    /// The entry begins at the bit that flips the lowest bit of the answer. Only the bits in which the amounts differ
    /// are changed, so fields that are packed beside it keep their values.
    fn search(&mut self, token: Address, entry: Entry, amount: U256) -> Result<(Cell, U256), NodeError> {
        let impossible = |cause| NodeError::Layout { what: entry.name(), token, cause };
        let held = self.probe(token, entry, None)?.ok_or(impossible("no token answers at that address"))?;

        // Cells that are read for everyone, such as a proxy's implementation, cannot be it.
        let shared = self.touched(token, entry.of_a_stranger())?;
        let mut candidates = Vec::new();
        for &(contract, slot) in self.touched(token, entry)?.difference(&shared) {
            candidates.push(((contract, slot), self.ledger.read::<U256>(Query::Storage(contract, slot.into()))?));
        }

        for shift in 0..U256::BITS {
            for &(cell, word) in &candidates {
                if self.probe(token, entry, Some((cell, word ^ (U256::ONE << shift))))? == Some(held ^ U256::ONE) {
                    let word = word ^ ((held ^ amount) << shift);
                    let fits = self.probe(token, entry, Some((cell, word)))? == Some(amount);
                    return fits.then_some((cell, word)).ok_or(impossible("its slot cannot hold that amount"));
                }
            }
        }
        Err(impossible("no slot holds it as it is reported, as happens with rebasing tokens"))
    }

    /// What the token reports if a cell is given another word. `None` when it reports no number.
    fn probe(&mut self, token: Address, entry: Entry, change: Option<(Cell, U256)>) -> Result<Option<U256>, NodeError> {
        let mut call = self.call(token, entry.getter().into());
        call.state = change.map(|((contract, slot), word)| {
            StateOverridesBuilder::default().with_state_diff(contract, [(slot, word.into())]).build()
        });
        let Ok(output) = Error::part(self.ledger.ask(Query::Call(call)))? else { return Ok(None) };
        Ok(decode::<Bytes>(&output)?.get(..32).map(U256::from_be_slice))
    }

    fn touched(&mut self, token: Address, entry: Entry) -> Result<BTreeSet<Cell>, NodeError> {
        let touched: AccessListResult = self.ledger.read(Query::Touched(self.call(token, entry.getter().into())))?;
        Ok(touched
            .access_list
            .iter()
            .flat_map(|item| item.storage_keys.iter().map(|&slot| (item.address, slot)))
            .collect())
    }
}
