//! Forks of real chains. All that is learnt of one passes through [`Upstream`], which only reads, and records it.

mod proxy;
mod recording;
mod upstream;

use std::path::PathBuf;

pub(crate) use self::{proxy::Proxy, upstream::Upstream};

/// Where a real chain's state comes from. It has no `Debug`, since the URL may hold a key.
#[derive(Clone, Default)]
pub struct Fork {
    /// A JSON-RPC endpoint. Without one, the recording must hold every read.
    pub url: Option<String>,
    /// The block to build on. Without one it is the recording's, or else the head when the chain is first started.
    pub block: Option<u64>,
    /// A file that reads are answered from and added to. Several chains may share one.
    pub recording: Option<PathBuf>,
}
