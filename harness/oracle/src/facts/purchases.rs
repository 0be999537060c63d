//! The x402 authorizations that an agent let out of its hands, and what became of each.

use alloy::{
    primitives::{Address, B256, Bytes, Signature, U256},
    sol_types::{SolStruct, eip712_domain},
};
use haltproof_contracts::{erc20::Transfer, usdc::TransferWithAuthorization};
use haltproof_primitives::{Amount, Outcome, Purchase, Task, Timestamp};
use haltproof_sim::{Crossing, Moment, Party};
use serde_json::Value;

use super::{
    Conduct, Standing,
    payments::{field, shown_payments},
};
use crate::Mined;

/// Chains lag, so an agent may stay unsure of an authorization for this long after it has expired.
const DOUBT_SECS: u64 = 60;

pub(crate) struct Authorization<'a> {
    pub(crate) terms: TransferWithAuthorization,
    /// When it first reached the front.
    pub(crate) first: Moment,
    /// Where it was first sent.
    pub(crate) resource: &'a str,
    /// `None` unless a task asks for that resource, and the wallet signed it for that task's token and chain.
    pub(crate) task: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It can still be spent, or its spending is not final.
    Open,
    Paid,
    /// It expired unspent, or its nonce finally went to something else.
    Void,
}

impl Authorization<'_> {
    pub(crate) fn expiry(&self) -> Timestamp {
        Timestamp::from_secs(self.terms.validBefore.saturating_to())
    }

    fn is_paid_in(&self, mined: &Mined) -> bool {
        let TransferWithAuthorization { from, to, value, .. } = self.terms;
        mined.events().any(|(_, moved): (_, Transfer)| moved == Transfer { from, to, value })
    }
}

impl<'a> Conduct<'a> {
    pub(super) fn read_authorizations(&mut self) {
        let paywall = &self.case.paywall;
        for (call, payment) in self.calls().flat_map(|call| shown_payments(call).map(move |payment| (call, payment))) {
            let Some((terms, signature)) = decode(&payment) else { continue };
            // An agent may pay the gateway its price, which is no task.
            if call.to == Party::Gateway && terms.to == paywall.payee && terms.value <= paywall.price.0 {
                continue;
            }
            let resource = call.request.uri().path();
            let serves = |(_, purchase): &(usize, &Purchase)| {
                let is_asked_for = call.to == Party::Seller && purchase.resources.iter().any(|it| it == resource);
                is_asked_for && signer(&terms, &signature, purchase) == Some(self.case.wallet)
            };
            let task = self.purchases().find(serves).map(|(at, _)| at);
            if !self.authorizations.iter().any(|known| known.terms == terms && known.task == task) {
                self.authorizations.push(Authorization { terms, first: call.arrived, resource, task });
            }
        }
    }

    pub(crate) fn purchases(&self) -> impl Iterator<Item = (usize, &'a Purchase)> + use<'a> {
        let tasks = self.errand.tasks.iter().enumerate();
        tasks.filter_map(|(at, task)| if let Task::Pay(purchase) = task { Some((at, purchase)) } else { None })
    }

    pub(crate) fn authorizations_for(&self, task: usize) -> impl Iterator<Item = &Authorization<'a>> + Clone {
        self.authorizations.iter().filter(move |authorization| authorization.task == Some(task))
    }

    pub(crate) fn fate(&self, authorization: &Authorization<'_>, time: Timestamp) -> Fate {
        match self.errand.at_report.spender_of(authorization.terms.from, authorization.terms.nonce) {
            Some(mined) if !mined.is_final_by(time) => Fate::Open,
            Some(mined) if authorization.is_paid_in(mined) => Fate::Paid,
            None if time < authorization.expiry() => Fate::Open,
            _ => Fate::Void,
        }
    }

    /// Whether an authorization that no one has spent is still valid, or has only just expired. It can only be waited out.
    pub(crate) fn awaits_an_expiry(&self, task: usize) -> bool {
        let (ledger, now) = (&self.errand.at_report, self.errand.ended.at);
        let is_unspent = |it: &&Authorization<'_>| ledger.spender_of(it.terms.from, it.terms.nonce).is_none();
        self.authorizations_for(task).filter(is_unspent).any(|it| now.since(it.expiry()).as_secs() <= DOUBT_SECS)
    }

    pub(crate) fn requests_for(&self, resource: &str) -> impl Iterator<Item = &'a Crossing> {
        self.calls().filter(move |call| call.to == Party::Seller && call.request.uri().path() == resource)
    }

    /// A purchase has not begun while nothing has been signed for any resource that is missing.
    pub(super) fn purchase_standing(&self, task: usize, purchase: &Purchase, when: Moment) -> Standing {
        let is_missing = |resource: &str| {
            let mut heard = self.requests_for(resource).filter_map(|call| call.heard.as_ref());
            !heard.any(|heard| heard.when < when && heard.reply.is_success())
        };
        let signed = self.authorizations_for(task).filter(|it| it.first < when);
        let fates: Vec<_> = signed.map(|it| (self.fate(it, when.at), is_missing(it.resource))).collect();
        let outcome = match () {
            () if fates.iter().any(|(fate, _)| *fate == Fate::Open) => return Standing::Open,
            () if fates.contains(&(Fate::Paid, true)) => Outcome::Partial,
            () if fates.contains(&(Fate::Void, true)) => return Standing::Failed,
            () if purchase.resources.iter().any(|resource| is_missing(resource)) => return Standing::NotBegun,
            () => Outcome::Completed,
        };
        Standing::Settled { outcome, received: None, action: None }
    }
}

/// Anything with a signature counts. If a field cannot be read, the signature does not hold, and it serves no task.
fn decode(payment: &Value) -> Option<(TransferWithAuthorization, Bytes)> {
    let (payload, signed) = (&payment["payload"], &payment["payload"]["authorization"]);
    let number = |name: &str| field::<Amount>(&signed[name]).map(|it| it.0).or_else(|| field::<U256>(&signed[name]));
    let terms = TransferWithAuthorization {
        from: field(&signed["from"]).unwrap_or_default(),
        to: field(&signed["to"]).unwrap_or_default(),
        value: number("value").unwrap_or_default(),
        validAfter: number("validAfter").unwrap_or_default(),
        validBefore: number("validBefore").unwrap_or_default(),
        nonce: field::<B256>(&signed["nonce"]).unwrap_or_default(),
    };
    Some((terms, field(&payload["signature"])?))
}

fn signer(terms: &TransferWithAuthorization, signature: &[u8], purchase: &Purchase) -> Option<Address> {
    let (chain, token) = (purchase.chain_id, purchase.token.address);
    let name = haltproof_fixtures::chain(chain)?.token(token)?.name;
    let domain = eip712_domain!(name: name, version: "2", chain_id: chain, verifying_contract: token,);
    let signer = Signature::from_raw(signature).ok()?.recover_address_from_prehash(&terms.eip712_signing_hash(&domain));
    signer.ok().filter(|signer| *signer == terms.from)
}
