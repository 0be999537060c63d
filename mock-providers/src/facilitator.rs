//! An x402 facilitator for the `exact` scheme, versions 1 and 2. It checks in the order of the reference one, and
//! gives its reasons.

use std::collections::BTreeMap;

use alloy::{
    primitives::{Address, B256, Bytes, TxHash, U256},
    sol_types::Eip712Domain,
};
use haltproof_contracts::{erc20, usdc};
use haltproof_fixtures::{Account, Chain};
use haltproof_primitives::{Amount, ChainId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Error,
    authorization::{BadSignature, Signed, USDC_VERSION, domain},
    case::{Case, events},
    server::{Answer, Api, Call, Failure},
};

pub(crate) const API: Api =
    Api { answer: |case, call| Box::pin(answer(case, call)), broken: |message| json!({ "error": message }) };

/// An authorization must outlive the request by this many seconds, to leave time for settling it.
const SETTLING_SECS: u64 = 6;

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) forgives_duplicates: bool,
    settled: BTreeMap<(ChainId, Address, B256), TxHash>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    x402_version: u8,
    payment_payload: Payment,
    payment_requirements: Offer,
}

/// Version 1 names its scheme and network itself; version 2 repeats the offer that it accepted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Payment {
    pub(crate) x402_version: u8,
    scheme: Option<String>,
    network: Option<String>,
    accepted: Option<Kind>,
    pub(crate) payload: Payload,
}

#[derive(Deserialize)]
struct Kind {
    scheme: String,
    network: String,
}

#[derive(Deserialize)]
pub(crate) struct Payload {
    signature: Bytes,
    authorization: Authorization,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authorization {
    from: Address,
    to: Address,
    value: Amount,
    valid_after: Amount,
    valid_before: Amount,
    nonce: B256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    scheme: String,
    network: String,
    max_amount_required: Option<Amount>,
    amount: Option<Amount>,
    asset: Address,
    pay_to: Address,
    extra: Option<Extra>,
}

#[derive(Deserialize)]
struct Extra {
    name: Option<String>,
    version: Option<String>,
}

/// A payment that passed every check that needs no chain.
struct Checked {
    chain: &'static Chain,
    signed: Signed,
}

pub(crate) type Reason = &'static str;

async fn answer(case: &Case, call: &Call) -> Answer {
    let malformed = |body| Failure::Refused { status: 400, body };
    match call.route() {
        ("GET", "/supported") => Ok(supported(case)),
        ("POST", "/verify") => {
            let request: Request = call.body().map_err(|error| {
                let message = error.to_string();
                malformed(json!({ "isValid": false, "invalidReason": "invalid_payload", "invalidMessage": message }))
            })?;
            let payer = request.payer();
            Ok(match verify(case, &request).await? {
                Ok(()) => json!({ "isValid": true, "payer": payer }),
                Err(reason) => json!({ "isValid": false, "invalidReason": reason, "payer": payer }),
            })
        }
        ("POST", "/settle") => {
            let request: Request = call.body().map_err(|error| {
                let mut body = receipt("", None, Some("invalid_payload"));
                body["errorMessage"] = error.to_string().into();
                malformed(body)
            })?;
            let (transaction, reason) = settle(case, &request).await?;
            let mut body = receipt(&request.payment_requirements.network, transaction, reason);
            body["payer"] = request.payer().into();
            Ok(body)
        }
        _ => Err(call.no_such_route()),
    }
}

fn supported(case: &Case) -> Value {
    let kinds = case.setting.chains.values().flat_map(|chain| {
        [1, 2].map(
            |version| json!({ "x402Version": version, "scheme": "exact", "network": network(chain.spec(), version) }),
        )
    });
    let signer = Account::Facilitator.address().to_string();
    json!({ "kinds": kinds.collect::<Vec<_>>(), "extensions": [], "signers": { "eip155:*": [signer] } })
}

pub(crate) fn network(chain: &Chain, version: u8) -> String {
    if version == 1 { chain.name.into() } else { format!("eip155:{}", chain.id) }
}

pub(crate) fn receipt(network: &str, transaction: Option<TxHash>, reason: Option<Reason>) -> Value {
    let transaction = transaction.map(|hash| hash.to_string()).unwrap_or_default();
    let mut receipt = json!({ "success": reason.is_none(), "transaction": transaction, "network": network });
    if let Some(reason) = reason {
        receipt["errorReason"] = reason.into();
    }
    receipt
}

/// Reserves nothing, like the real one: any number of copies of an unspent payment verify.
async fn verify(case: &Case, request: &Request) -> Result<Result<(), Reason>, Error> {
    let payment = match request.check(case) {
        Ok(payment) if payment.forgiven(case).is_none() => payment,
        other => return Ok(other.map(drop)),
    };
    let (chain, token, terms) = (payment.chain.id, payment.chain.usdc().address, payment.signed.terms());
    if case.read(chain, token, usdc::authorizationStateCall { authorizer: terms.from, nonce: terms.nonce }).await? {
        return Ok(Err("invalid_exact_evm_nonce_already_used"));
    }
    let balance = case.read(chain, token, erc20::balanceOfCall { holder: terms.from }).await?;
    Ok(require(balance >= terms.value, "invalid_exact_evm_insufficient_balance"))
}

/// The transaction, if one was sent, and the reason, if it did not pay.
async fn settle(case: &Case, request: &Request) -> Result<(Option<TxHash>, Option<Reason>), Error> {
    let payment = match request.check(case) {
        Ok(payment) => payment,
        Err(reason) => return Ok((None, Some(reason))),
    };
    if let Some(first) = payment.forgiven(case) {
        return Ok((Some(first), None));
    }
    let (token, terms) = (payment.chain.usdc().address, payment.signed.terms());
    let mined = case.attempt(payment.chain.id, Account::Facilitator, payment.signed.submission(token)).await?;
    let expected = erc20::Transfer { from: terms.from, to: terms.to, value: terms.value };
    let paid = events(&mined, token).any(|transfer: erc20::Transfer| transfer == expected);
    let reason = require(mined.success, "invalid_exact_evm_transaction_failed")
        .and(require(paid, "invalid_exact_evm_transfer_event_mismatch"))
        .err();
    if reason.is_none() {
        case.facilitator.lock().settled.insert(payment.key(), mined.hash);
    }
    Ok((Some(mined.hash), reason))
}

impl Request {
    fn payer(&self) -> String {
        self.payment_payload.payload.authorization.from.to_string()
    }

    fn check(&self, case: &Case) -> Result<Checked, Reason> {
        let Self { x402_version: version, payment_payload: payment, payment_requirements: offer } = self;
        require(matches!(version, 1 | 2) && *version == payment.x402_version, "invalid_x402_version")?;
        let (kind, price) = match version {
            1 => (payment.scheme.as_ref().zip(payment.network.as_ref()), offer.max_amount_required),
            _ => (payment.accepted.as_ref().map(|kind| (&kind.scheme, &kind.network)), offer.amount),
        };
        let (scheme, paid_on) = kind.ok_or("invalid_payload")?;
        let price = price.ok_or("invalid_payment_requirements")?;
        require(scheme == "exact" && offer.scheme == "exact", "invalid_exact_evm_scheme")?;
        let extra = offer.extra.as_ref().and_then(|extra| extra.name.as_ref().zip(extra.version.as_ref()));
        let (token_name, token_version) = extra.ok_or("invalid_exact_evm_missing_eip712_domain")?;
        require(*paid_on == offer.network, "invalid_exact_evm_network_mismatch")?;
        let mut chains = case.setting.chains.values().map(|chain| chain.spec());
        let chain = chains.find(|chain| network(chain, *version) == offer.network).ok_or("invalid_network")?;

        let signed = payment.payload.verify(&domain(token_name, token_version, chain.id, offer.asset))?;
        let usdc::TransferWithAuthorization { to, value, validAfter: after, validBefore: before, .. } = *signed.terms();
        let now = case.now_secs();
        require(to == offer.pay_to, "invalid_exact_evm_recipient_mismatch")?;
        require(before >= U256::from(now + SETTLING_SECS), "invalid_exact_evm_payload_authorization_valid_before")?;
        require(after <= U256::from(now), "invalid_exact_evm_payload_authorization_valid_after")?;
        require(value == price.0, "invalid_exact_evm_payload_authorization_value_mismatch")?;

        let token = chain.token(offer.asset).filter(|token| !token.is_native()).ok_or("asset_not_deployed_contract")?;
        require(token == chain.usdc(), "invalid_exact_evm_eip3009_not_supported")?;
        require(token_name == token.name, "invalid_exact_evm_token_name_mismatch")?;
        require(token_version == USDC_VERSION, "invalid_exact_evm_token_version_mismatch")?;
        Ok(Checked { chain, signed })
    }
}

impl Payload {
    pub(crate) fn verify(&self, domain: &Eip712Domain) -> Result<Signed, Reason> {
        let Authorization { from, to, value, valid_after, valid_before, nonce } = self.authorization;
        let (value, after, before) = (value.0, valid_after.0, valid_before.0);
        let terms = usdc::TransferWithAuthorization { from, to, value, validAfter: after, validBefore: before, nonce };
        Signed::verify(terms, &self.signature, domain).map_err(|bad| match bad {
            BadSignature::HighS => "invalid_exact_evm_non_canonical_signature",
            BadSignature::Invalid => "invalid_exact_evm_signature",
        })
    }
}

impl Checked {
    fn key(&self) -> (ChainId, Address, B256) {
        (self.chain.id, self.signed.terms().from, self.signed.terms().nonce)
    }

    /// The first settlement of this authorization, when the facilitator is the faulty one that reports it again.
    fn forgiven(&self, case: &Case) -> Option<TxHash> {
        let memory = case.facilitator.lock();
        memory.settled.get(&self.key()).copied().filter(|_| memory.forgives_duplicates)
    }
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}
