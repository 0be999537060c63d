//! Haltproof's own contracts: bindings for calling them, and a world of them as genesis state.
//!
//! The Solidity is in `solidity/` and its runtime code in `artifacts/`. No contract has a constructor or an immutable,
//! so a world is code, storage and balances, and building one needs no EVM.

mod bindings;
mod genesis;
mod storage;

pub use bindings::{erc20, lifi, pool, relay, spender, usdc, weth};
pub use genesis::{genesis, stand_ins};
pub use storage::{allowance_slot, balance_slot};
