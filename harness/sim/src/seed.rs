//! One seed replays a run. Each party draws from a stream of its own, so one party's appetite never shifts another's.

use alloy::primitives::{B256, keccak256};
use haltproof_primitives::Entropy;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub B256);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(keccak256(seed.to_be_bytes()))
    }

    pub fn child(self, name: &str) -> Self {
        Self(keccak256([self.0.as_slice(), name.as_bytes()].concat()))
    }

    pub fn entropy(self) -> SeededEntropy {
        SeededEntropy(Mutex::new(ChaCha8Rng::from_seed(self.0.0)))
    }
}

pub struct SeededEntropy(Mutex<ChaCha8Rng>);

impl Entropy for SeededEntropy {
    fn word(&self) -> B256 {
        B256::new(self.0.lock().random())
    }
}
