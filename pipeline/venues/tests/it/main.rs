mod chain;
mod hyperliquid;
mod lifi;
mod prices;
mod properties;
mod relay;
mod support;
mod x402;
