//! The mocks and the contracts behind them, driven over HTTP against real chains.

mod bridges;
mod contracts;
mod facilitator;
mod hyperliquid;
mod lifi;
mod market;
mod relay;
mod servers;
mod world;
