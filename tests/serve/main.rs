//! Tests of `haltproof serve` and of live worlds, as a bot sees them.

mod bot;
mod data_dir;
mod mcp;
mod rest;
mod server;
mod verdicts;
