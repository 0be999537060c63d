//! Solidity's storage layout, for writing state without running a transaction.

use alloy::primitives::{Address, B256, U256, keccak256};

/// Where any of our tokens keeps the balance of `holder`.
pub fn balance_slot(holder: Address) -> B256 {
    entry(slot(0), holder)
}

/// Where any of our tokens keeps what `owner` lets `spender` take.
pub fn allowance_slot(owner: Address, spender: Address) -> B256 {
    entry(entry(slot(1), owner), spender)
}

pub(crate) fn slot(index: u8) -> B256 {
    B256::with_last_byte(index)
}

/// The slot of one key of a mapping.
pub(crate) fn entry(mapping: B256, key: Address) -> B256 {
    keccak256([key.into_word(), mapping].concat())
}

pub(crate) fn number(value: impl Into<u64>) -> B256 {
    U256::from(value.into()).into()
}

/// A string that fits one slot: its bytes, and twice its length at the end.
pub(crate) fn short_string(text: &str) -> B256 {
    assert!(text.len() < 32, "{text:?} does not fit one storage slot");
    B256::right_padding_from(text.as_bytes()) | B256::from(U256::from(text.len() * 2))
}
