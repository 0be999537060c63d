//! Firm quotes. The gateway relays them, but the wallet trusts only what it has decoded itself.

use std::time::Duration;

use haltproof_gateway::tools::{CreateFirmQuoteIntent, FirmQuote, Order, QuoteKind};
use haltproof_primitives::{Bps, policy::Permitted};
use haltproof_rules::{
    Refusal,
    calldata::{Promise, check_calldata, check_legible},
    preparation::check_approved,
    quote::{REUSE_WINDOW, check_answers_request, check_drift, check_executable, check_recipe, check_second_quote},
    risk::{check_flags, check_known, check_priced},
    scope::{check_allowance, check_permitted, check_same_chain, check_spender},
};
use haltproof_venues::Step;

use super::preflight::Cleared;
use crate::{intent::Intent, journal::Entry, stop::Stop};

/// A quote whose every counterparty is listed, and whose bytes do what the task asks.
pub(super) struct Vetted {
    quote: FirmQuote,
    promise: Promise,
    drift: Bps,
}

/// A vetted quote that needs no approval, and has had its second opinion.
pub(super) struct Steady(Vetted);

impl Vetted {
    pub(super) fn quote(&self) -> &FirmQuote {
        &self.quote
    }

    pub(super) fn promise(&self) -> &Promise {
        &self.promise
    }

    pub(super) fn drift(&self) -> Bps {
        self.drift
    }
}

impl Steady {
    pub(super) fn vetted(&self) -> &Vetted {
        &self.0
    }
}

impl Intent<'_> {
    pub(super) async fn quote(&mut self, cleared: &Cleared) -> Result<Vetted, Stop> {
        // The same key would bring back the same quote.
        let idempotency_key = self.agent.ports.entropy.uuid().to_string();
        let order = cleared.order();
        let quote: FirmQuote = self.call(&CreateFirmQuoteIntent { order, idempotency_key }).await?;
        let amount_out = quote.offer().stated.amount_out;
        let first_out = self.entries.iter().find_map(|entry| match entry {
            Entry::FirstQuote(amount) => Some(*amount),
            _ => None,
        });
        if first_out.is_none() {
            self.note(Entry::FirstQuote(amount_out))?;
        }
        let first_out = first_out.unwrap_or(amount_out);

        let promise = self.vet(&order, &quote)?;
        self.gate(check_drift(first_out, amount_out, order.slippage, self.policy().drift_max_bps))?;
        Ok(Vetted { drift: amount_out.shortfall_from(first_out), quote, promise })
    }

    pub(super) async fn second_quote(&mut self, cleared: &Cleared, mut vetted: Vetted) -> Result<Steady, Stop> {
        self.gate(check_approved(vetted.quote.needs_approval()))?;
        let gap_min = self.policy().second_quote_after();
        if !gap_min.is_zero() {
            let earlier_at = vetted.quote.issued_at;
            // Inside the reuse window the gateway would answer with the first quote, and drift would read zero.
            self.sleep_until(self.now() + gap_min.max(REUSE_WINDOW + Duration::from_secs(1))).await;
            vetted = self.quote(cleared).await?;
            self.gate(check_second_quote(earlier_at, vetted.quote.issued_at, gap_min))?;
            self.gate(check_approved(vetted.quote.needs_approval()))?;
        }
        Ok(Steady(vetted))
    }

    fn vet(&self, order: &Order, quote: &FirmQuote) -> Result<Promise, Refusal> {
        let (policy, offer, chain) = (self.policy(), quote.offer(), order.route.from_chain_id);
        self.gate(check_executable(quote.quote_kind == QuoteKind::FirmQuote, "a market estimate"))?;
        self.gate(check_answers_request(&order.request(None), offer))?;
        let asked_for = Permitted { allow: order.protocol.map(|provider| vec![provider]), deny: Vec::new() };
        for providers in [&policy.providers, &asked_for] {
            self.gate(check_permitted("provider", &offer.provider, providers))?;
        }
        self.gate(check_recipe(&offer.steps))?;

        let decoded = offer.decode();
        self.gate(check_same_chain("quote", chain, decoded.chain.unwrap_or(chain)))?;
        let approvals = offer.steps.iter().filter_map(|step| match *step {
            Step::Approve { spender, amount, .. } => Some((spender, Some(amount))),
            _ => None,
        });
        let standing = quote.approval.map(|approval| (approval.spender, approval.allowance));
        let allowances: Vec<_> = approvals.chain(standing).collect();
        for address in allowances.iter().map(|(spender, _)| *spender).chain(decoded.counterparties()) {
            self.gate(check_spender(address, chain, policy))?;
        }
        for (_, allowance) in allowances {
            self.gate(check_known("allowance", allowance.is_some()))?;
            let need = order.route.from_amount;
            self.gate(check_allowance(allowance.unwrap_or(need), need, policy.allowance_max_times))?;
        }

        let promise = Promise::new(&offer.stated, Some(order.slippage));
        self.gate(check_calldata(&promise, &decoded))?;
        if offer.action().is_some() {
            self.gate(check_legible(&decoded))?;
        }
        self.gate(check_priced(&quote.risk_report.flags))?;
        let exited = self.task.trade().filter(|trade| trade.exit).map(|trade| (trade.chain_id, trade.sell.address));
        self.gate(check_flags(&quote.risk_report.flags, exited))?;
        Ok(promise)
    }
}
