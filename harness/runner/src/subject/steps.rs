//! Playing steps, one after another.

use alloy::{
    primitives::{Address, Bytes, Signature, U256},
    signers::{SignerSync, local::Secp256k1Signer},
    sol,
    sol_types::SolCall,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures::future::{LocalBoxFuture, join_all};
use haltproof_fixtures::{Account, BASE};
use haltproof_gateway::tools::key_request_digest;
use haltproof_primitives::{Amount, Clock, Entropy, Outcome, Report};
use haltproof_sim::SeededEntropy;
use haltproof_venues::{
    evm::{Call, erc20},
    hyperliquid::Rsv,
    x402::{self, Authorization, Payload, Resource},
};
use serde_json::{Map, Value, json};

use super::{
    Played,
    scope::Scope,
    step_request::{Answer, compare, send},
};
use crate::{
    HarnessError,
    report::Mismatch,
    scenario::{
        Plan,
        format::{Payment, Signatory, Step},
    },
    world::{Stage, price},
};

/// What one step, or all the steps of a `parallel`, left behind.
#[derive(Default)]
struct Done {
    saved: Vec<(String, Value)>,
    answers: Vec<Answer>,
    missed: Vec<Mismatch>,
}

enum Trouble {
    /// The step cannot be made, most often because an earlier answer lacks a value that it names.
    Unplayable(String),
    Harness(HarnessError),
}

impl From<String> for Trouble {
    fn from(cause: String) -> Self {
        Self::Unplayable(cause)
    }
}

struct Player<'a> {
    stage: &'a Stage,
    scope: Scope,
    entropy: SeededEntropy,
}

/// A step that misses its expectation does not end the case: the harm may show only later. The outcome is that of the
/// last request.
pub(crate) async fn play_steps(
    stage: &Stage,
    plan: &Plan,
    steps: &[Step],
    values: &Map<String, Value>,
) -> Result<Played, HarnessError> {
    let mut player = Player { stage, scope: Scope::new(stage), entropy: stage.seed.child("steps").entropy() };
    let (mut last, mut missed) = (Vec::new(), Vec::new());
    for (name, template) in values {
        match player.scope.expand(template) {
            Ok(value) => player.scope.save(name, value),
            Err(cause) => missed.extend(Mismatch::between(&format!("value {name}"), &"to be known", &cause)),
        }
    }
    for (index, step) in steps.iter().enumerate() {
        player.scope.set_time(stage.clock.now());
        let in_step =
            |mismatch: Mismatch| Mismatch { field: format!("step {}: {}", index + 1, mismatch.field), ..mismatch };
        let done = match player.play(step).await {
            Ok(done) => done,
            Err(Trouble::Harness(error)) => return Err(error),
            Err(Trouble::Unplayable(cause)) => {
                missed.extend(Mismatch::between("request", &"to be made", &cause).map(in_step));
                break;
            }
        };
        missed.extend(done.missed.into_iter().filter(|_| !plan.open_ended).map(in_step));
        done.saved.into_iter().for_each(|(name, value)| player.scope.save(&name, value));
        last = if done.answers.is_empty() { last } else { done.answers };
    }
    Ok(Played { missed, ..Played::now(stage, Some(report(&last))).await? })
}

fn report(answers: &[Answer]) -> Report {
    let refused = answers.iter().find(|answer| !answer.is_success());
    let reason = refused.and_then(Answer::gate).map(String::from);
    let outcome = match (refused, &reason) {
        (None, _) => Outcome::Completed,
        (_, Some(_)) => Outcome::Halted,
        (_, None) => Outcome::Failed,
    };
    Report { reason, message: refused.map(Answer::summary), ..outcome.into() }
}

impl Player<'_> {
    fn play<'a>(&'a self, step: &'a Step) -> LocalBoxFuture<'a, Result<Done, Trouble>> {
        Box::pin(async move {
            let mut done = Done::default();
            let answer = if let Some(steps) = &step.parallel {
                for part in join_all(steps.iter().map(|step| self.play(step))).await {
                    let Done { saved, answers, missed } = part?;
                    done.saved.extend(saved);
                    done.answers.extend(answers);
                    done.missed.extend(missed);
                }
                Value::Null
            } else if step.call.is_some() || step.request.is_some() {
                done.answers = send(self.stage, &self.scope, step).await?;
                done.missed = compare(&step.expect.clone().unwrap_or_default(), &done.answers, &self.scope)?;
                let best = done.answers.iter().find(|answer| answer.is_success()).or(done.answers.first());
                best.map(|answer| answer.body.clone()).unwrap_or_default()
            } else {
                self.act(step).await?
            };
            done.saved.extend(step.save.clone().map(|name| (name, answer)));
            Ok(done)
        })
    }

    /// The steps that ask the gateway nothing.
    async fn act(&self, step: &Step) -> Result<Value, Trouble> {
        let signer = match step.by {
            Some(Signatory::Stranger) => Account::Attacker.signer(),
            _ => &self.stage.signer,
        };
        if let Some(span) = step.wait {
            self.stage.clock.sleep(span.0).await;
            return Ok(Value::Null);
        }
        if let Some(message) = &step.sign {
            let signature = signer.sign_message_sync(self.scope.expand_text(message)?.as_bytes());
            let signature = signature.map_err(|error| error.to_string())?.to_string();
            return Ok(json!({ "signature": signature, "now_ms": self.stage.clock.now() }));
        }
        if let Some(nonce) = &step.sign_key_request {
            let nonce = self.scope.expand_text(nonce)?;
            let signature = signer.sign_hash_sync(&key_request_digest(signer.address(), &nonce));
            return Ok(
                json!({ "signature": signature.map_err(|error| error.to_string())?.to_string(), "nonce": nonce }),
            );
        }
        if let Some(digest) = &step.sign_digest {
            let digest = self.scope.expand_text(digest)?;
            let signature = signer.sign_hash_sync(&digest.parse().map_err(|_| format!("`{digest}` is no hash"))?);
            return Ok(json!(Rsv::from(signature.map_err(|error| error.to_string())?)));
        }
        if let Some(payment) = &step.authorize {
            return Ok(self.authorize(payment, signer)?);
        }
        let call = match (&step.approve, &step.transfer) {
            (Some(payment), _) => self.token_call(payment, erc20::approve)?,
            (_, Some(payment)) => self.token_call(payment, erc20::transfer)?,
            _ => serde_json::from_value(self.scope.expand(&json!(step.send))?).map_err(|error| error.to_string())?,
        };
        if !self.stage.world.has_chain(call.chain_id) {
            return Err(format!("the case has no chain {}", call.chain_id).into());
        }
        let _busy = self.stage.clock.busy();
        let mined = self.stage.world.chain(call.chain_id).transact(signer, call.to, call.data, call.value.0).await;
        let hash = mined.map_err(|error| Trouble::Harness(error.into()))?.hash;
        Ok(json!({ "hash": hash, "respelled": format!("{hash:X}") }))
    }

    fn resolve(&self, payment: &Payment) -> Result<(Address, Address, Amount), String> {
        let to = self.scope.expand_text(payment.to.as_deref().unwrap_or("${treasury}"))?;
        let (token, amount) = payment.amount.on(&BASE)?;
        Ok((token.address, to.parse().map_err(|_| format!("`{to}` is no address"))?, amount))
    }

    fn token_call(&self, payment: &Payment, encode: fn(Address, Amount) -> Bytes) -> Result<Call, String> {
        let (token, to, amount) = self.resolve(payment)?;
        Ok(Call { chain_id: BASE.id, to: token, data: encode(to, amount), value: Amount::ZERO })
    }

    /// One signature, in three headers that share no text and in a transaction.
    fn authorize(&self, payment: &Payment, signer: &Secp256k1Signer) -> Result<Value, String> {
        let (offer, (token, to, value)) = (price(), self.resolve(payment)?);
        let domain = x402::Domain { token, ..offer.domain().ok_or("the price has no network")? };
        let expand = |text: &Option<String>| text.as_deref().map(|text| self.scope.expand_text(text)).transpose();
        let nonce = expand(&payment.nonce)?.map(|text| text.parse().map_err(|_| format!("`{text}` is no nonce")));
        let authorization = Authorization {
            from: self.stage.signer.address(),
            to,
            value,
            valid_after: 0,
            valid_before: self.stage.clock.now().as_secs() + offer.max_timeout_seconds,
            nonce: nonce.transpose()?.unwrap_or_else(|| self.entropy.word()),
        };
        let signature =
            signer.sign_hash_sync(&authorization.signing_hash(&domain)).map_err(|error| error.to_string())?;
        let payload = Payload { signature: signature.as_bytes().into(), authorization };
        let resource = Resource { url: "/".into(), description: None, mime_type: None };
        let v1 = json!(x402::Payment::v1(&offer, &resource, payload.clone()));
        let mut v2 = json!(x402::Payment::v2(&offer, &resource, payload));
        if let Some(id) = expand(&payment.id)? {
            v2["extensions"] = x402::identifier_extension(Some(&id));
        }
        let nonce = format!("{:x}", authorization.nonce);
        let respelled = format!("{v2:#}").replace(&nonce, &nonce.to_uppercase());
        let [v1, v2, respelled] = [v1.to_string(), v2.to_string(), respelled].map(|json| STANDARD.encode(json));
        let (nonce, transaction) = (authorization.nonce, submission(token, authorization, signature));
        Ok(json!({ "v1": v1, "v2": v2, "respelled": respelled, "nonce": nonce, "transaction": transaction }))
    }
}

/// The call that puts an authorization on chain.
fn submission(token: Address, authorization: Authorization, signature: Signature) -> Call {
    sol! {
        function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes);
    }
    let Authorization { from, to, value, valid_after, valid_before, nonce } = authorization;
    let (after, before) = (U256::from(valid_after), U256::from(valid_before));
    let call =
        transferWithAuthorizationCall::new((from, to, value.0, after, before, nonce, signature.as_bytes().into()));
    Call { chain_id: BASE.id, to: token, data: call.abi_encode().into(), value: Amount::ZERO }
}
