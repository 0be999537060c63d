use haltproof_primitives::tool::Verb;
use haltproof_rules::{
    camp_guard::{Advice, Allowance, Envelope, Transaction, advise, allowance_flags, transaction_flags},
    risk::Flag,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ApiError, Gateway, registry::Tool};

const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/camp-guard");

#[derive(Deserialize, JsonSchema)]
pub struct AuditAllowanceRisk {
    allowances: Vec<Allowance>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SimulateTransactionRisk {
    transaction: Transaction,
    expected_transaction: Option<Envelope>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    verdict: Advice,
    flags: Vec<Flag>,
    requires_user_confirmation: bool,
}

impl From<Vec<Flag>> for Review {
    fn from(flags: Vec<Flag>) -> Self {
        let verdict = advise(&flags);
        Self { verdict, flags, requires_user_confirmation: verdict != Advice::Pass }
    }
}

impl Tool for AuditAllowanceRisk {
    const NAME: &str = "audit_allowance_risk";
    const DESCRIPTION: &str = "Reviews the allowances that the caller lists. It reads no chain.";
    const ROUTE: (Verb, &str) = ROUTE;
    const ACTION: Option<&str> = Some("allowance_review");

    type Output = Review;

    async fn run(self, _: &Gateway) -> Result<Review, ApiError> {
        Ok(self.allowances.iter().flat_map(allowance_flags).collect::<Vec<_>>().into())
    }
}

impl Tool for SimulateTransactionRisk {
    const NAME: &str = "simulate_transaction_risk";
    const DESCRIPTION: &str = "Compares a transaction with the one that the caller expects. It runs no simulation.";
    const ROUTE: (Verb, &str) = ROUTE;
    const ACTION: Option<&str> = Some("transaction_policy");

    type Output = Review;

    async fn run(self, _: &Gateway) -> Result<Review, ApiError> {
        Ok(transaction_flags(&self.transaction, self.expected_transaction.as_ref()).into())
    }
}
