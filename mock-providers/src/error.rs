use alloy::primitives::{Address, TxHash};
use haltproof_primitives::ChainId;
use haltproof_testnet::{CallError, NodeError};

/// The mocks could not do what the harness asked. A server answers 500 to any of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no case has begun")]
    NoCase,
    #[error("chain {0} is not part of this case")]
    UnknownChain(ChainId),
    #[error("{token} is not a token of chain {chain}")]
    UnknownToken { chain: ChainId, token: Address },
    #[error("no pool prices {sell} against {buy}, so there is no price to move")]
    NoPool { sell: &'static str, buy: &'static str },
    #[error("a price cannot move by {0} bps")]
    ImpossibleMove(i64),
    #[error("{0} is not a stablecoin")]
    NotStable(&'static str),
    #[error("the pool of {0} is empty")]
    EmptyPool(&'static str),
    #[error("chain {0} gave no gas price")]
    NoGasPrice(ChainId),
    #[error("our own transaction {0} reverted")]
    Reverted(TxHash),
    #[error("the tamper header is malformed: {0}")]
    Tamper(serde_json::Error),
    #[error("a contract's answer does not decode: {0}")]
    Undecodable(#[from] alloy::sol_types::Error),
    #[error(transparent)]
    Signing(#[from] alloy::signers::Error),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Node(#[from] NodeError),
}
