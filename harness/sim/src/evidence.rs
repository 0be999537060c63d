//! The evidence log: every call that reached the front, whatever became of it.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use alloy::primitives::B256;
use bytes::Bytes;
use haltproof_primitives::{
    Timestamp,
    transport::{Request, Response},
};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::{Party, SignedTransaction};

/// Many things happen in one instant of scenario time; `tick` puts them in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment {
    pub tick: u64,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crossing {
    pub arrived: Moment,
    pub from: Party,
    pub to: Party,
    /// The names that this call answers to, the most telling first.
    pub points: Vec<String>,
    #[serde(with = "crate::written::request")]
    pub request: Arc<Request>,
    pub signed: Option<SignedTransaction>,
    /// The faults that met it, by their place in the plan.
    pub faults: Vec<usize>,
    /// What the service said. `None` if the request never got there.
    pub answer: Option<Reply>,
    /// What the caller was told. `None` if it heard nothing, or was no longer listening.
    pub heard: Option<Heard>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    #[serde(with = "crate::written::text")]
    pub body: Bytes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heard {
    pub when: Moment,
    pub reply: Reply,
}

impl Crossing {
    pub fn is_at(&self, point: &str) -> bool {
        self.points.iter().any(|name| name == point)
    }

    /// Whether a fault kept the caller from hearing what the service said, or would have.
    pub fn was_distorted(&self) -> bool {
        let heard = self.heard.as_ref().map(|heard| &heard.reply);
        !self.faults.is_empty() && (heard.is_none() || heard != self.answer.as_ref())
    }

    pub fn point(&self) -> &str {
        self.points.first().map_or("", String::as_str)
    }
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body of a success, if it has that shape.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        self.is_success().then(|| serde_json::from_slice(&self.body).ok())?
    }
}

impl From<&Response> for Reply {
    fn from(response: &Response) -> Self {
        Self { status: response.status().as_u16(), body: response.body().clone() }
    }
}

/// A digest of who said what and when. No port, path or wall time enters it.
pub fn trace_hash(crossings: &[Crossing]) -> B256 {
    let mut hasher = Sha256::new();
    let mut field = |bytes: &[u8]| {
        hasher.update((bytes.len() as u64).to_be_bytes());
        hasher.update(bytes);
    };
    for Crossing { arrived, from, to, request, answer, heard, .. } in crossings {
        field(format!("{} {from} {to} {} {}", arrived.at.0, request.method(), request.uri()).as_bytes());
        field(request.body());
        let (answer, heard) = (answer.as_ref(), heard.as_ref().map(|heard| &heard.reply));
        // Most callers hear just what was said, which need not be hashed twice.
        for reply in [answer, heard].into_iter().take(if heard == answer { 1 } else { 2 }) {
            field(&reply.map_or(0, |reply| reply.status).to_be_bytes());
            field(reply.map_or(&[], |reply| &reply.body));
        }
    }
    B256::new(hasher.finalize().into())
}
