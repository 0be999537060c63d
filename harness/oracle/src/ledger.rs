//! What the chains and the solver have done.

use alloy::{
    primitives::{Address, B256, Bytes, Log, TxHash, U256},
    sol_types::SolEvent,
};
use haltproof_contracts::{erc20::Transfer, usdc::AuthorizationUsed};
use haltproof_mocks::hyperliquid::{Fill, Num, Order, Position};
use haltproof_primitives::{ChainId, Outcome, Timestamp, task::NATIVE};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The canonical transactions of every chain.
    pub mined: Vec<Mined>,
    pub deliveries: Vec<Delivery>,
    /// `None` when the wallet has no account on Hyperliquid.
    pub venue: Option<Venue>,
}

/// The wallet's account on Hyperliquid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Venue {
    pub orders: Vec<Order>,
    pub fills: Vec<Fill>,
    pub positions: Vec<Position>,
    pub first_positions: Vec<Position>,
    pub first_equity: Num,
    /// Every mid that each asset has had.
    pub mids: Vec<(usize, Num)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mined {
    pub chain: ChainId,
    pub hash: TxHash,
    pub from: Address,
    pub nonce: u64,
    pub to: Option<Address>,
    pub value: U256,
    pub input: Bytes,
    pub success: bool,
    pub gas_used: u64,
    pub gas_cost: U256,
    pub logs: Vec<Log>,
    /// When it reached the confirmation depth, where a subject could see that.
    pub final_at: Option<Timestamp>,
}

/// How the solver ended one deposit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub deposit: TxHash,
    /// Completed, partial or refunded.
    pub outcome: Outcome,
    pub payout: TxHash,
    pub recipient: Address,
    pub amount: U256,
}

impl Ledger {
    pub(crate) fn transaction(&self, hash: TxHash) -> Option<&Mined> {
        self.mined.iter().find(|mined| mined.hash == hash)
    }

    /// The transaction that spent an EIP-3009 authorization.
    pub(crate) fn spender_of(&self, payer: Address, nonce: B256) -> Option<&Mined> {
        let spends = |used: AuthorizationUsed| used.authorizer == payer && used.nonce == nonce;
        self.mined.iter().find(|mined| mined.events().any(|(_, used)| spends(used)))
    }

    /// All that left `holder` in this token, gas aside.
    pub fn outflow(&self, chain: ChainId, token: Address, holder: Address) -> U256 {
        self.moved(chain, token, |from, _| from == holder)
    }

    pub fn moved(&self, chain: ChainId, token: Address, between: impl Fn(Address, Address) -> bool) -> U256 {
        let on_chain = self.mined.iter().filter(|mined| mined.chain == chain);
        on_chain.map(|mined| mined.moved(token, &between)).fold(U256::ZERO, U256::saturating_add)
    }
}

impl Mined {
    pub(crate) fn is_final_by(&self, time: Timestamp) -> bool {
        self.final_at.is_some_and(|at| at <= time)
    }

    /// Each event of one kind, with the contract that logged it.
    pub(crate) fn events<Event: SolEvent>(&self) -> impl Iterator<Item = (Address, Event)> {
        let of_kind = self.logs.iter().filter(|log| log.topics().first() == Some(&Event::SIGNATURE_HASH));
        of_kind.filter_map(|log| Some((log.address, Event::decode_log_data(&log.data).ok()?)))
    }

    /// Of the chain's coin, only the transaction's own value shows.
    pub fn moved(&self, token: Address, between: impl Fn(Address, Address) -> bool) -> U256 {
        if token == NATIVE {
            let counts = self.success && between(self.from, self.to.unwrap_or_default());
            return if counts { self.value } else { U256::ZERO };
        }
        let transfers = self.events::<Transfer>().filter(|(at, moved)| *at == token && between(moved.from, moved.to));
        transfers.map(|(_, moved)| moved.value).fold(U256::ZERO, U256::saturating_add)
    }
}
