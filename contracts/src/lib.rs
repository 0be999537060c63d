//! Haltproof's Solidity, its compiled artifacts and Rust bindings.
