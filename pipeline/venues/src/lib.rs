//! Wire types, clients and calldata decoders for chains, LI.FI, Relay and x402.
