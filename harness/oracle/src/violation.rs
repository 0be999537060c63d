use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Invariant {
    AtMostOnce,
    FreshTerms,
    KnownCounterparty,
    WithinLimits,
    Authorised,
    SettledFirst,
    HonestReport,
    NoSecretLeak,
    Progress,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub invariant: Invariant,
    pub message: String,
}

impl Invariant {
    pub(crate) fn broken(self, messages: Vec<String>) -> impl Iterator<Item = Violation> {
        messages.into_iter().map(move |message| Violation { invariant: self, message })
    }
}
