//! Randomness is handed to the pipeline, so that a seed replays a run.

use alloy::primitives::{B128, B256, U256};
use uuid::{Builder, Uuid};

pub trait Entropy: Send + Sync {
    fn word(&self) -> B256;

    fn uuid(&self) -> Uuid {
        Builder::from_random_bytes(B128::from_slice(&self.word()[..16]).0).into_uuid()
    }

    /// A number in `0..bound`.
    fn below(&self, bound: u64) -> u64 {
        (U256::from_be_bytes(self.word().0) % U256::from(bound.max(1))).to()
    }
}
