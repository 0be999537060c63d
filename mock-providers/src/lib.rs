//! Stateful wiremock servers for LI.FI, Relay and an x402 facilitator.
