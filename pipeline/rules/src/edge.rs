//! Whether a trade made for profit is worth its costs.

use haltproof_primitives::{Bps, Usd, task::Thesis};

use crate::{Refusal, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    pub upside: Usd,
    pub gas: Usd,
    pub bridge_fee: Usd,
    pub slippage: Usd,
    pub fee: Usd,
    pub risk_buffer: Usd,
}

impl Edge {
    /// `costs` are gas, bridge fee, slippage and fee. With one of them or the upside unknown, so is the edge.
    pub fn of(upside: Option<Usd>, costs: [Option<Usd>; 4], risk_buffer: Usd) -> Option<Self> {
        let [gas, bridge_fee, slippage, fee] = costs;
        Some(Self { upside: upside?, gas: gas?, bridge_fee: bridge_fee?, slippage: slippage?, fee: fee?, risk_buffer })
    }

    pub fn execution_cost(&self) -> Usd {
        self.gas + self.bridge_fee + self.slippage + self.fee
    }

    pub fn net(&self) -> Usd {
        self.upside - self.execution_cost() - self.risk_buffer
    }

    pub fn is_thin(&self) -> bool {
        self.net() < self.execution_cost() + self.execution_cost()
    }

    /// Gas above a fifth of the upside makes a route Yellow.
    pub fn is_gas_heavy(&self) -> bool {
        self.gas > self.upside.share(Bps(2_000))
    }
}

pub fn check_positive(edge: &Edge) -> Verdict {
    Verdict::allow_if(edge.net() > Usd::ZERO, || Refusal::NegativeEdge { net: edge.net() })
}

pub fn check_thick(edge: &Edge, accepted: bool) -> Verdict {
    Verdict::allow_if(accepted || !edge.is_thin(), || Refusal::ThinEdge {
        net: edge.net(),
        cost: edge.execution_cost(),
    })
}

/// A plain order has no thesis, and needs none unless the policy says so.
pub fn check_decision(thesis: Option<&Thesis>, required: bool) -> Verdict {
    let Some(thesis) = thesis else {
        return Verdict::allow_if(!required, || Refusal::IncompleteDecision("states no upside"));
    };
    let blank = |field: &Option<String>| field.as_deref().is_none_or(|text| text.trim().is_empty());
    let gaps = [
        ("has no objective", blank(&thesis.objective)),
        ("has no horizon", blank(&thesis.horizon)),
        ("states no upside", thesis.expected_upside_usd.is_none()),
        ("does not say what would prove it wrong", blank(&thesis.invalidation)),
        ("names no jurisdiction", blank(&thesis.jurisdiction)),
        ("multiplies heuristic scores into a probability", thesis.confidence_from.len() > 1),
    ];
    Verdict::refuse_on(gaps.into_iter().find(|(_, holds)| *holds), |(gap, _)| Refusal::IncompleteDecision(gap))
}
