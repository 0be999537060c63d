//! The general effects, which work at any point because they touch only the exchange itself.

use std::time::Duration;

use haltproof_primitives::transport::Response;
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use crate::RpcCall;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interference {
    /// Holds the request back. It arrives even if its caller has given up.
    pub delay: Duration,
    pub lose: Option<Loss>,
    pub status: Option<StatusCode>,
    pub error: Option<String>,
    pub body: Option<String>,
    pub headers: HeaderMap,
    /// JSON pointers into the reply, and what happens there.
    pub patch: Vec<(String, Edit)>,
}

/// Setting and adding are apart so that a mistyped pointer changes nothing, and the fault is seen not to have fired.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Set(Value),
    Add(Value),
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Request,
    /// It happened, and the caller never hears so.
    Reply,
}

impl Interference {
    fn forges(&self) -> bool {
        self.status.is_some() || self.error.is_some() || self.body.is_some()
    }

    /// A forged answer stands in for the service, unless the fault says that only the true reply is lost.
    pub fn stops_request(&self) -> bool {
        self.lose.map_or(self.forges(), |lost| lost == Loss::Request)
    }

    /// Turns the true reply into what the caller hears. False if a patch found nothing to change.
    pub(crate) fn distort(&self, reply: &mut Option<Response>, call: Option<&RpcCall>) -> bool {
        if self.forges() {
            *reply = Some(self.forge(call));
        } else if self.lose.is_some() {
            *reply = None;
        }
        let Some(reply) = reply else { return self.patch.is_empty() };
        reply.headers_mut().extend(self.headers.clone());
        self.patch.is_empty() || self.apply_patch(reply).is_some()
    }

    fn forge(&self, call: Option<&RpcCall>) -> Response {
        let (mut response, usual_status) = match (&self.body, &self.error, call) {
            (Some(body), ..) => (Response::new(body.clone().into()), StatusCode::OK),
            (None, Some(message), Some(call)) => {
                (call.refuse(json!({ "code": -32003, "message": message })), StatusCode::OK)
            }
            (None, message, _) => {
                let message = message.as_deref().or(self.status.and_then(|status| status.canonical_reason()));
                (Response::new(json!({ "message": message }).to_string().into()), StatusCode::BAD_REQUEST)
            }
        };
        *response.status_mut() = self.status.unwrap_or(usual_status);
        response
    }

    fn apply_patch(&self, reply: &mut Response) -> Option<()> {
        let mut body: Value = serde_json::from_slice(reply.body()).ok()?;
        for (pointer, edit) in &self.patch {
            let (parent, key) = pointer.rsplit_once('/')?;
            let key = key.replace("~1", "/").replace("~0", "~");
            match (body.pointer_mut(parent)?, edit.clone()) {
                (_, Edit::Set(value)) => *body.pointer_mut(pointer)? = value,
                (Value::Object(fields), Edit::Add(value)) => _ = fields.insert(key, value),
                (Value::Object(fields), Edit::Remove) => _ = fields.remove(&key)?,
                (Value::Array(items), Edit::Add(value)) if key == "-" => items.push(value),
                (Value::Array(items), Edit::Remove) => {
                    _ = items.remove(key.parse().ok().filter(|&at| at < items.len())?)
                }
                _ => return None,
            }
        }
        *reply.body_mut() = body.to_string().into();
        Some(())
    }
}
