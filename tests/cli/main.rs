//! Tests that drive the `haltproof` executable as a user would. An Anvil is installed if there is none.

mod anvil;
mod commands;
mod determinism;
mod forks;
mod harm;
mod printed;
mod user;
mod verdicts;
