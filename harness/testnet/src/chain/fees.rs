//! Fee suggestions. Anvil makes its own from a cache that fills in the background and survives a revert, so they
//! would differ from run to run.

use alloy::{consensus::Transaction, eips::eip1559::INITIAL_BASE_FEE, rpc::types::FeeHistory};

use super::ledger::{Block, Ledger};
use crate::node::BLOCK_GAS_LIMIT;

/// The suggested priority fee: 1 gwei.
pub(super) const TIP: u128 = 1_000_000_000;

pub(super) fn gas_price(ledger: &Ledger) -> u128 {
    u128::from(ledger.next_base_fee()) + TIP
}

/// The last `count` of this case's blocks up to `newest`. Each has one tip at most, which is then every percentile.
pub(super) fn history(ledger: &Ledger, count: usize, newest: u64, percentiles: usize) -> FeeHistory {
    let known = &ledger.blocks[..ledger.blocks.partition_point(|block| block.draft.number <= newest)];
    let blocks = &known[known.len().saturating_sub(count)..];
    let next_base_fee = known.last().map_or(INITIAL_BASE_FEE, Block::next_base_fee);
    FeeHistory {
        oldest_block: blocks.first().map_or(newest + 1, |block| block.draft.number),
        base_fee_per_gas: blocks
            .iter()
            .map(|block| block.draft.base_fee)
            .chain([next_base_fee])
            .map(u128::from)
            .collect(),
        gas_used_ratio: blocks.iter().map(fullness).collect(),
        reward: Some(blocks.iter().map(|block| vec![tip(block); percentiles]).collect()),
        ..FeeHistory::default()
    }
}

fn tip(block: &Block) -> u128 {
    let transaction = block.draft.transaction.as_ref();
    transaction.and_then(|transaction| transaction.effective_tip_per_gas(block.draft.base_fee)).unwrap_or(0)
}

#[expect(clippy::float_arithmetic, reason = "the wire format is a float, and it is no money")]
fn fullness(block: &Block) -> f64 {
    block.sealed.gas_used as f64 / BLOCK_GAS_LIMIT as f64
}
