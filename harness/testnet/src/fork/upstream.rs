//! A real chain at one block.

use std::{io, path::Path, thread, time::Duration};

use alloy::primitives::{Address, B256, Bytes, U64, U256};
use haltproof_fixtures as fixtures;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Fork,
    recording::{self, Reads},
};
use crate::{
    NodeError,
    node::Origin,
    rpc::{Client, wait},
};

/// Public endpoints shed load, so a request that gets no answer is sent again after each of these.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// A part of a URL that is at least this long may be a key.
const SECRET_LENGTH_MIN: usize = 8;

pub(crate) struct Upstream {
    source: Source,
    pub(crate) block: Origin,
    reads: Mutex<Reads>,
    /// How many answers the recording is known to hold.
    saved: Mutex<usize>,
}

impl Upstream {
    pub(crate) fn open(spec: &'static fixtures::Chain, fork: Fork, patience: Duration) -> Result<Self, NodeError> {
        let mut source = Source { spec, fork, client: None };
        let client = source.fork.url.as_deref().map(|url| Client::new(url, patience));
        source.client = client.transpose().map_err(|cause| source.error(cause))?;

        let recorded = source.with_recording(|path| recording::load(path, spec.id))?.flatten();
        let block = source.pin(recorded.as_ref().map(|reads| reads.block))?;
        let reads =
            recorded.filter(|reads| reads.block == block).unwrap_or(Reads { block, answers: Default::default() });
        let upstream = Self { source, block, saved: Mutex::new(reads.answers.len()), reads: Mutex::new(reads) };
        // A recording that cannot be written is better known of before a run than after it.
        upstream.header(block.number)?;
        upstream.save()?;
        Ok(upstream)
    }

    pub(crate) fn chain_id(&self) -> u64 {
        self.source.spec.id
    }

    pub(crate) fn balance(&self, account: Address) -> Result<U256, NodeError> {
        self.read(format!("balance {account:#x}"), || self.source.get("eth_getBalance", (account, self.pinned())))
    }

    pub(crate) fn nonce(&self, account: Address) -> Result<U64, NodeError> {
        let fetch = || self.source.get("eth_getTransactionCount", (account, self.pinned()));
        self.read(format!("nonce {account:#x}"), fetch)
    }

    pub(crate) fn code(&self, account: Address) -> Result<Bytes, NodeError> {
        self.read(format!("code {account:#x}"), || self.source.get("eth_getCode", (account, self.pinned())))
    }

    pub(crate) fn storage(&self, account: Address, slot: U256) -> Result<U256, NodeError> {
        let fetch = || self.source.get("eth_getStorageAt", (account, B256::from(slot), self.pinned()));
        self.read(format!("storage {account:#x} {slot:#x}"), fetch)
    }

    /// The block, as if it were empty: a fork serves none of the real chain's transactions.
    pub(crate) fn header(&self, number: u64) -> Result<Value, NodeError> {
        self.read(format!("block {number}"), || {
            let mut block: serde_json::Map<_, _> = self.source.block(json!(U64::from(number)))?;
            block.insert("transactions".into(), json!([]));
            // Anvil would carry these into the blocks that it mines, and a revert does not restore the blob fee.
            block.extend(["difficulty", "excessBlobGas", "blobGasUsed"].map(|field| (field.into(), json!("0x0"))));
            Ok(block.into())
        })
    }

    pub(crate) fn block_hash(&self, number: u64) -> Result<B256, NodeError> {
        B256::deserialize(&self.header(number)?["hash"]).map_err(|cause| self.source.error(cause))
    }

    pub(crate) fn save(&self) -> Result<(), NodeError> {
        let (mut saved, reads) = (self.saved.lock(), self.reads.lock().clone());
        let count = reads.answers.len();
        if count > *saved {
            self.source.with_recording(|path| recording::save(path, self.chain_id(), reads))?;
            *saved = count;
        }
        Ok(())
    }

    fn pinned(&self) -> U64 {
        U64::from(self.block.number)
    }

    fn read<T: Serialize + DeserializeOwned>(
        &self,
        what: String,
        fetch: impl FnOnce() -> Result<T, NodeError>,
    ) -> Result<T, NodeError> {
        if let Some(answer) = self.reads.lock().answers.get(&what) {
            return T::deserialize(answer).map_err(|cause| self.source.error(format!("recorded {what}: {cause}")));
        }
        if self.source.client.is_none() {
            return Err(self.source.lacks(&what));
        }
        let answer = fetch()?;
        self.reads.lock().answers.insert(what, json!(answer));
        Ok(answer)
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        if let Err(error) = self.save() {
            eprintln!("haltproof: {error}");
        }
    }
}

struct Source {
    spec: &'static fixtures::Chain,
    fork: Fork,
    client: Option<Client>,
}

impl Source {
    /// Chooses the block to build on, and checks that the endpoint is the right chain.
    fn pin(&self, recorded: Option<Origin>) -> Result<Origin, NodeError> {
        let wanted = self.fork.block.or(recorded.map(|block| block.number));
        if self.client.is_none() {
            let what = wanted.map_or("this chain".into(), |number| format!("block {number}"));
            return recorded.filter(|block| Some(block.number) == wanted).ok_or_else(|| self.lacks(&what));
        }
        let id: U64 = self.get("eth_chainId", json!([]))?;
        if id != self.spec.id {
            return Err(self.error(format!("the endpoint has chain id {id}, not {}", self.spec.id)));
        }
        self.block(wanted.map_or(json!("latest"), |number| json!(U64::from(number))))
    }

    fn block<T: DeserializeOwned>(&self, tag: Value) -> Result<T, NodeError> {
        let block: Option<T> = self.get("eth_getBlockByNumber", (&tag, false))?;
        block.ok_or_else(|| self.error(format!("the endpoint has no block {tag}")))
    }

    fn get<T: DeserializeOwned>(&self, method: &str, params: impl Serialize) -> Result<T, NodeError> {
        let client = self.client.as_ref().ok_or_else(|| self.lacks(method))?;
        let send = || wait(client.send(method, json!(params)));
        let answer = PAUSES.into_iter().fold(send(), |answer, pause| {
            answer.or_else(|_| {
                thread::sleep(pause);
                send()
            })
        });
        let failed = |cause: String| self.error(format!("{method}: {}", self.redact(cause)));
        let answer = answer.map_err(failed)?.map_err(|refusal| failed(format!("{:?}", refusal.message)))?;
        serde_json::from_str(answer.get()).map_err(|cause| failed(cause.to_string()))
    }

    /// An endpoint's own words may repeat its address or its key.
    fn redact(&self, text: String) -> String {
        let url = self.fork.url.as_deref().unwrap_or_default();
        let parts = url.split(['/', ':', '@', '?', '&', '=', '#']).filter(|part| part.len() >= SECRET_LENGTH_MIN);
        [url].into_iter().chain(parts).fold(text, |text, secret| text.replace(secret, "<redacted>"))
    }

    fn with_recording<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<Option<T>, NodeError> {
        let attempt = |path| work(path).map_err(|cause| self.error(format!("recording {}: {cause}", path.display())));
        self.fork.recording.as_deref().map(attempt).transpose()
    }

    fn lacks(&self, what: &str) -> NodeError {
        self.error(format!("the recording lacks {what}; run once with both the fork URL and the recording to add it"))
    }

    fn error(&self, cause: impl ToString) -> NodeError {
        NodeError::Fork { chain: self.spec.name, cause: cause.to_string() }
    }
}
