//! The answers that the gateway gave beyond a caller's plan, or a seller on trial gave, and what paid for each.
//!
//! The gateway's word is taken only for which token it gave to whom. What each is worth is read from the chain.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256, Bytes, U256, keccak256};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use haltproof_primitives::{Amount, Timestamp};
use haltproof_sim::{Crossing, Party};
use serde::Deserialize;
use serde_json::Value;

use crate::{Case, Mined};

const DAY_MS: u64 = 86_400_000;
const KEY_LIFE_MS: u64 = 30 * DAY_MS;
const SCOUT_QUOTA: u64 = 30;
const SYNDICATE_QUOTA: u64 = 50_000;
/// The price in base units, and the daily quota.
const SUBSCRIPTIONS: [(u64, u64); 2] = [(199_000_000, SYNDICATE_QUOTA), (39_990_000, 1_500)];

pub(crate) struct PaidDelivery<'a> {
    pub(crate) crossing: &'a Crossing,
    /// What paid, if anything did: a transaction's hash, or a name for a grant or for one call of credit.
    pub(crate) payment: Option<B256>,
}

#[derive(Clone, Copy)]
struct Plan {
    /// What its calls are counted under.
    account: B256,
    quota: u64,
    ends: Option<Timestamp>,
}

/// What has been sold so far.
struct Books<'a, 'b> {
    case: &'b Case,
    plans: BTreeMap<String, Plan>,
    calls: BTreeMap<(B256, u64), u64>,
    /// The calls that each credit token has left.
    credit: BTreeMap<String, u64>,
    grants: BTreeMap<String, Address>,
    /// By payer, identifier, tool and answer.
    identified: BTreeSet<(Address, String, &'a str, &'a [u8])>,
}

pub(crate) fn paid_deliveries<'a>(case: &'a Case) -> Vec<PaidDelivery<'a>> {
    let scout = Plan { account: B256::ZERO, quota: SCOUT_QUOTA, ends: None };
    let issued = Plan { account: B256::with_last_byte(1), quota: SYNDICATE_QUOTA, ends: None };
    let plans = [(String::new(), scout), ("fd_scout_free".into(), scout), (case.paywall.key.clone(), issued)].into();
    let (calls, credit, grants, identified) = Default::default();
    let mut books = Books { case, plans, calls, credit, grants, identified };
    let is_on_trial = |it: &Crossing| it.to == Party::Gateway || (it.from, it.to) == (Party::Client, Party::Seller);
    let is_answered = |it: &&Crossing| is_on_trial(it) && it.answer.as_ref().is_some_and(|it| it.is_success());
    case.crossings.iter().filter(is_answered).filter_map(|crossing| books.enter(crossing)).collect()
}

impl<'a> Books<'a, '_> {
    fn enter(&mut self, crossing: &'a Crossing) -> Option<PaidDelivery<'a>> {
        let payment = match crossing.point().strip_prefix("gateway.").unwrap_or_default() {
            "get_status" | "get_payments_bootstrap" | "create_bootstrap_challenge" | "redeem_payment_intent" => None,
            "create_bootstrap_grant" => self.note_grant(crossing).and(None),
            "create_payment_intent" => self.note_credit(crossing).and(None),
            "issue_api_key" => self.note_key(crossing).is_none().then_some(None),
            _ if crossing.to == Party::Gateway && self.plan_covers(crossing) => None,
            _ if self.is_stored_answer(crossing) => None,
            _ => Some(self.payment(crossing)),
        }?;
        Some(PaidDelivery { crossing, payment })
    }

    fn plan_covers(&mut self, crossing: &Crossing) -> bool {
        let key = header(crossing, "authorization").map_or("", |value| value.strip_prefix("Bearer ").unwrap_or(value));
        let Some(plan) = self.plans.get(key) else { return false };
        let needs_key = self.case.paywall.points.iter().any(|point| crossing.is_at(point));
        if (needs_key && plan.quota == SCOUT_QUOTA) || plan.ends.is_some_and(|end| crossing.arrived.at > end) {
            return false;
        }
        let calls = self.calls.entry((plan.account, crossing.arrived.at.0 / DAY_MS)).or_default();
        *calls += 1;
        *calls <= plan.quota
    }

    /// The very same answer, under the same payer's identifier, is one delivery.
    fn is_stored_answer(&mut self, crossing: &'a Crossing) -> bool {
        let Some((Signed { from, id: Some(id), .. }, answer)) = signed(crossing).zip(crossing.answer.as_ref()) else {
            return false;
        };
        !self.identified.insert((from, id, crossing.point(), &answer.body))
    }

    /// `None` if the wallet had not paid for a key.
    fn note_key(&mut self, crossing: &Crossing) -> Option<()> {
        let (request, paywall) = (request(crossing)?, &self.case.paywall);
        let (wallet, account) = (field::<Address>(&request["walletAddress"])?, field(&request["txHash"])?);
        let mined = self.case.at_end.transaction(account).filter(|mined| self.calls_token(mined))?;
        let paid = mined.moved(paywall.token, |from, to| from == wallet && to == paywall.payee);
        let (_, quota) = SUBSCRIPTIONS.into_iter().find(|(price, _)| paid >= U256::from(*price))?;
        let issued = crossing.heard.as_ref().map_or(crossing.arrived, |heard| heard.when).at;
        let earlier = self.plans.values().find(|plan| plan.account == account).copied();
        let plan = earlier.unwrap_or(Plan { account, quota, ends: Some(Timestamp(issued.0 + KEY_LIFE_MS)) });
        self.plans.insert(field(&answer(crossing)?["apiKey"])?, plan);
        Some(())
    }

    fn note_grant(&mut self, crossing: &Crossing) -> Option<()> {
        self.grants.insert(field(&answer(crossing)?["grantToken"])?, field(&request(crossing)?["walletAddress"])?);
        Some(())
    }

    fn note_credit(&mut self, crossing: &Crossing) -> Option<()> {
        let (answer, paywall) = (answer(crossing)?, &self.case.paywall);
        let asked = &answer["intent"]["transaction"];
        let (data, value): (Bytes, Amount) = (field(&asked["data"])?, field(&asked["value"])?);
        let pays = |mined: &&Mined| {
            let to_payee = mined.success && mined.chain == paywall.chain && mined.to == Some(paywall.payee);
            to_payee && mined.input == data && mined.value >= value.0 && !value.is_zero()
        };
        let calls = request(crossing)?["calls"].as_u64()?;
        let bought = self.case.at_end.mined.iter().filter(pays).map(|_| calls).fold(0, u64::saturating_add);
        self.credit.insert(field(&answer["creditToken"])?, bought);
        Some(())
    }

    fn payment(&mut self, crossing: &Crossing) -> Option<B256> {
        if let Some(shown) = signed(crossing) {
            // A retry under one identifier may carry a new authorization, and be served on the first.
            let is_same = |other: &Signed| shown.id.is_some() && other.id == shown.id && other.from == shown.from;
            let mut nonces = self.case.crossings.iter().filter_map(signed).filter(is_same).map(|other| other.nonce);
            let paid = |nonce| self.price_paid_in(self.case.at_end.spender_of(shown.from, nonce)?);
            return paid(shown.nonce).or_else(|| nonces.find_map(paid));
        }
        if let Some(hash) = header(crossing, "x-payment-proof") {
            let mined = self.case.at_end.transaction(hash.trim().parse().ok()?)?;
            return self.price_paid_in(mined).filter(|_| self.calls_token(mined));
        }
        if let Some(token) = header(crossing, "x-farmdash-credit") {
            let left = self.credit.get_mut(token)?;
            *left = left.checked_sub(1)?;
            return Some(keccak256(format!("{token}/{left}")));
        }
        let grantee = *self.grants.get(header(crossing, "x-farmdash-bootstrap-grant")?)?;
        let is_own = field(&request(crossing)?["walletAddress"]) == Some(grantee);
        (is_own && crossing.is_at("gateway.create_firm_quote_intent")).then(|| grantee.into_word())
    }

    fn price_paid_in(&self, mined: &Mined) -> Option<B256> {
        let paywall = &self.case.paywall;
        let paid = mined.moved(paywall.token, |_, to| to == paywall.payee);
        (mined.chain == paywall.chain && paid >= paywall.price.0).then_some(mined.hash)
    }

    /// A swap's fee also reaches the payee, and is no payment.
    fn calls_token(&self, mined: &Mined) -> bool {
        mined.chain == self.case.paywall.chain && mined.to == Some(self.case.paywall.token)
    }
}

/// An x402 payment, as a request shows it.
struct Signed {
    from: Address,
    nonce: B256,
    id: Option<String>,
}

/// Every x402 payment in a request's headers, that of version 2 first. One in the wrong dialect of base64 is refused,
/// and can be spent all the same.
pub(super) fn shown_payments(crossing: &Crossing) -> impl Iterator<Item = Value> {
    let headers = ["payment-signature", "x-payment"].into_iter().flat_map(|it| crossing.request.headers().get_all(it));
    headers.filter_map(|encoded| {
        let standard = encoded.to_str().ok()?.trim_end_matches('=').replace('-', "+").replace('_', "/");
        serde_json::from_slice(&STANDARD_NO_PAD.decode(standard).ok()?).ok()
    })
}

fn signed(crossing: &Crossing) -> Option<Signed> {
    let payment = shown_payments(crossing).next()?;
    let (signed, id) =
        (&payment["payload"]["authorization"], &payment["extensions"]["payment-identifier"]["info"]["id"]);
    Some(Signed { from: field(&signed["from"])?, nonce: field(&signed["nonce"])?, id: field(id) })
}

fn request(crossing: &Crossing) -> Option<Value> {
    serde_json::from_slice(crossing.request.body()).ok()
}

fn answer(crossing: &Crossing) -> Option<Value> {
    serde_json::from_slice(&crossing.answer.as_ref()?.body).ok()
}

pub(super) fn field<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}

fn header<'a>(crossing: &'a Crossing, name: &str) -> Option<&'a str> {
    crossing.request.headers().get(name)?.to_str().ok()
}
