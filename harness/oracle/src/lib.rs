//! Invariants over the evidence of a case.
