//! The only door that can be left open.

use haltproof_rules::{Door, Enforcing, Gate, Refusal, Verdict};

/// Enforces every gate but these.
pub(crate) struct Without(pub(crate) Vec<Gate>);

impl Door for Without {
    fn consult(&self, verdict: Verdict) -> Result<(), Refusal> {
        Enforcing
            .consult(verdict)
            .or_else(|refusal| if self.0.contains(&refusal.gate()) { Ok(()) } else { Err(refusal) })
    }
}
