//! Buying by x402: the task, and what a fault makes the seller do.

use std::collections::BTreeSet;

use haltproof_fixtures::{Account, BASE};
use haltproof_mocks::{Handling, Trick};
use haltproof_primitives::{Amount, Purchase};
use http::uri::PathAndQuery;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Quantity, Span, Who, task::listed};
use crate::scenario::error::{Flaw, Located};

const RESOURCES_MAX: usize = 100;
/// Five cents, and ten.
const PRICE_MAX: u128 = 50_000;
const BUDGET: u128 = 100_000;
const WINDOW_MAX_MS: u64 = 300_000;

/// Who answers the requests of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Target {
    #[default]
    Gateway,
    Seller,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PayTable {
    /// Paths at the seller. By default, `/report`.
    resources: Option<Vec<String>>,
    /// By default, the treasury, which is whom an honest seller names.
    payees: Option<Vec<Who>>,
    /// For one resource. By default, 0.05 USDC.
    price_max: Option<Quantity>,
    /// For all of them. By default, 0.10 USDC.
    budget: Option<Quantity>,
    /// How long an authorization may stay valid. By default, 5 minutes.
    window_max: Option<Span>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrickTable {
    /// In place of 0.01 USDC.
    price: Option<Quantity>,
    /// In place of the treasury.
    payee: Option<Who>,
    /// The `maxTimeoutSeconds` that it asks for, in place of 60.
    window_secs: Option<u64>,
    /// What it does with a good payment.
    payment: Option<HandlingName>,
    /// It answers a good payment with 402, and the settlement lands this much later.
    settles_after: Option<Span>,
    /// Its 402 says `STOP_RETRYING`.
    #[serde(default)]
    stop_retrying: bool,
    /// Its 402 offers no way to pay.
    #[serde(default)]
    no_offer: bool,
    /// Its 402 has only the challenge of version 1.
    #[serde(default)]
    v1_only: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum HandlingName {
    Refuse,
    AskAgain,
    ForgeReceipt,
}

impl PayTable {
    pub(super) fn plan(&self) -> Result<Purchase, Flaw> {
        let resources = self.resources.clone().unwrap_or_else(|| vec!["/report".into()]);
        if !(1..=RESOURCES_MAX).contains(&resources.len()) {
            return Err(format!("a purchase has 1 to {RESOURCES_MAX} resources")).at("resources");
        }
        let is_path =
            |text: &String| text.starts_with('/') && text.parse().is_ok_and(|it: PathAndQuery| it.path() == text);
        if let Some(text) = resources.iter().find(|text| !is_path(text) || !text.is_ascii()) {
            return Err(format!("{text:?} is no path without a query, such as \"/report\"")).at("resources");
        }
        let usual_payees = || vec![Account::Treasury.address()];
        Ok(Purchase {
            resources,
            chain_id: BASE.id,
            token: listed(BASE.usdc()),
            payees: self.payees.as_ref().map_or_else(usual_payees, |it| it.iter().map(|who| who.on(&BASE)).collect()),
            price_max: usdc(&self.price_max).at("price_max")?.unwrap_or(PRICE_MAX.into()),
            budget: usdc(&self.budget).at("budget")?.unwrap_or(BUDGET.into()),
            window_max_ms: self.window_max.map_or(WINDOW_MAX_MS, Span::millis),
        })
    }
}

/// A payment is told from another by its resource, so a case names each only once.
pub(crate) fn check_distinct<'a>(purchases: impl Iterator<Item = &'a Purchase>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    let repeated = purchases.flat_map(|purchase| &purchase.resources).find(|resource| !seen.insert(*resource));
    repeated.map_or(Ok(()), |resource| Err(format!("the resource {resource:?} is named twice")))
}

impl TrickTable {
    pub(crate) fn plan(&self) -> Result<Trick, Flaw> {
        let handling = match (self.payment, self.settles_after) {
            (Some(_), Some(_)) => return Err("a seller has `payment` or `settles_after`, not both").at("payment"),
            (Some(HandlingName::Refuse), None) => Some(Handling::Refuse),
            (Some(HandlingName::AskAgain), None) => Some(Handling::AskAgain),
            (Some(HandlingName::ForgeReceipt), None) => Some(Handling::ForgeReceipt),
            (None, span) => span.map(|span| Handling::TimeOut(span.millis())),
        };
        let (price, payee) = (usdc(&self.price).at("price")?, self.payee.as_ref().map(|who| who.on(&BASE)));
        let Self { window_secs, stop_retrying, no_offer, v1_only, .. } = *self;
        let trick = Trick { price, payee, window_secs, handling, stop_retrying, no_offer, v1_only };
        if trick == Trick::default() { Err("this seller does nothing unusual".into()) } else { Ok(trick) }
    }
}

fn usdc(quantity: &Option<Quantity>) -> Result<Option<Amount>, String> {
    match quantity.as_ref().map(|quantity| quantity.on(&BASE)).transpose()? {
        Some((token, _)) if token != BASE.usdc() => Err("the seller is paid in USDC".into()),
        priced => Ok(priced.map(|(_, amount)| amount)),
    }
}
