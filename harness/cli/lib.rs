//! Haltproof.
