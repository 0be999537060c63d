//! Who is let in: first the key and the rate limit, then the tier and its quota, and failing those a payment.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::tool::{Authority, Tier};
use haltproof_rules::{
    Refusal,
    access::{check_payment_shown, check_tenant, check_tier},
    metering::{DAY, MINUTE, PAID_CALLS_A_MINUTE, Plan, Usage, check_quota, check_rate, window_end},
};
use http::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    ApiError, Gateway,
    payment::Tender,
    registry::{Answer, Entry, Invocation},
};

/// Scout is counted by client address, and on loopback there is only one. Nothing that a request says about itself
/// could serve instead, since a caller would say something new for each 30 calls.
const KEYLESS: &str = "keyless";
const KEYLESS_PAYERS: &str = "keyless payers";

/// The arguments by which a tool names the wallet that it reads or acts for.
const WALLET_ARGUMENTS: [&str; 3] = ["walletAddress", "wallet_address", "agentAddress"];

/// A request whose tool is known and whose arguments are good.
#[derive(Clone, Copy)]
pub(crate) struct Visit<'a> {
    pub(crate) tool: &'a Entry,
    pub(crate) headers: &'a HeaderMap,
    pub(crate) arguments: &'a Value,
}

impl Visit<'_> {
    pub(crate) fn wallets(&self) -> impl Iterator<Item = Address> {
        WALLET_ARGUMENTS.into_iter().filter_map(|name| Address::deserialize(self.arguments.get(name)?).ok())
    }

    fn is_signed(&self) -> bool {
        let signature = self.arguments["signature"].as_str().unwrap_or_default();
        self.tool.definition.authority == Authority::LocalUserSigned && !matches!(signature, "" | "0x")
    }
}

impl Gateway {
    /// Runs the call if it is let in. `reply` collects the headers of its answer, be that a success or a refusal.
    pub(crate) async fn admit(
        &self,
        visit: Visit<'_>,
        invocation: Invocation<'_>,
        reply: &mut HeaderMap,
    ) -> Result<Answer, ApiError> {
        let subscription = self.subscriber(visit.headers)?;
        let plan = Plan::of(subscription.as_ref().map_or(Tier::Scout, |it| it.tier));
        let (caller, tender) = (subscription.as_ref().map_or(KEYLESS, |it| &it.id), Tender::of(visit.headers));
        let minute = match (&subscription, tender) {
            (None, Some(_)) => self.count(KEYLESS_PAYERS, MINUTE, PAID_CALLS_A_MINUTE, reply),
            _ => self.count(caller, MINUTE, plan.calls_a_minute, reply),
        };
        let executes = visit.tool.definition.authority != Authority::ReadOnly;
        self.gate(check_rate(minute, executes, self.now()))?;
        if let Some(owner) = subscription.as_ref().and_then(|it| it.wallet) {
            self.confine(visit, owner)?;
        }
        if visit.tool.free {
            return invocation.await;
        }

        let today = self.count(caller, DAY, plan.calls_a_day, reply);
        let expires_at = subscription.as_ref().map(|it| it.expires_at);
        let covered = self.gate(check_tier(plan.tier, expires_at, visit.tool.definition.tier, self.now()));
        let covered = covered.and_then(|()| match today {
            Some(today) => self.gate(check_quota(plan.tier, today)),
            None => self.gate(check_rate(None, executes, self.now())),
        });
        match covered {
            Ok(()) => invocation.await.inspect_err(|_| {
                self.uncount(caller, today, reply);
            }),
            Err(down @ Refusal::RateLimited { .. }) => Err(down.into()),
            Err(unpaid) => {
                let today = self.uncount(caller, today, reply);
                let answer = self.beyond_plan(visit, unpaid, tender, invocation, reply).await;
                answer.map_err(|error| self.with_terms(error, visit, plan.tier, today))
            }
        }
    }

    async fn beyond_plan(
        &self,
        visit: Visit<'_>,
        unpaid: Refusal,
        tender: Option<Tender<'_>>,
        invocation: Invocation<'_>,
        reply: &mut HeaderMap,
    ) -> Result<Answer, ApiError> {
        match tender {
            Some(tender) => self.sell(visit, tender, invocation, reply).await,
            None if visit.is_signed() => {
                let waived = self.gate(check_payment_shown(false));
                waived.map_err(|refusal| ApiError::from(unpaid).blaming(&refusal))?;
                invocation.await
            }
            None => Err(unpaid.into()),
        }
    }

    /// What is bound to one wallet serves no call that names another.
    pub(crate) fn confine(&self, visit: Visit<'_>, owner: Address) -> Result<(), ApiError> {
        let confined = visit.wallets().try_for_each(|wallet| self.gate(check_tenant(owner, wallet)));
        confined.map_err(|refusal| ApiError::from(refusal).with_code("cross_tenant_denied"))
    }

    /// `None` when the limiter is down.
    fn count(&self, caller: &str, span: Duration, limit: u64, reply: &mut HeaderMap) -> Option<Usage> {
        let reset_at = window_end(self.now(), span);
        let used = self.store().count_call(caller, span, reset_at).ok()??;
        Some(announce(Usage { used, limit, reset_at }, reply))
    }

    /// Only calls that the quota covers, and that succeed, use it up.
    fn uncount(&self, caller: &str, today: Option<Usage>, reply: &mut HeaderMap) -> Option<Usage> {
        let today = today?;
        self.store().uncount_call(caller, DAY, today.reset_at).ok()?;
        Some(announce(Usage { used: today.used.saturating_sub(1), ..today }, reply))
    }
}

fn announce(usage: Usage, reply: &mut HeaderMap) -> Usage {
    reply.insert("x-ratelimit-limit", usage.limit.into());
    reply.insert("x-ratelimit-remaining", usage.remaining().into());
    reply.insert("x-ratelimit-reset", usage.reset_at.as_secs().into());
    usage
}
