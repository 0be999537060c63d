//! The scenario clock, seeded randomness, and the front: the one layer that every call between parties crosses.
//!
//! The front applies the fault plan and appends to the evidence log. It knows nothing of what stands behind it, which
//! the runner supplies as a [`World`].

mod clock;
mod evidence;
mod fault;
mod front;
mod interference;
mod party;
mod point;
mod rpc;
mod seed;
mod written;

pub use clock::{Busy, ScenarioClock};
pub use evidence::{Crossing, Heard, Moment, Reply, trace_hash};
pub use fault::{Fault, Repeat, Trigger};
pub use front::{Front, World};
pub use interference::{Edit, Interference, Loss};
pub use party::Party;
pub use point::NAMED_POINTS;
pub use rpc::{RpcCall, SignedTransaction};
pub use seed::{Seed, SeededEntropy};
