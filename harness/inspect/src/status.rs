//! Status and error bodies. They hold nothing to sign, so no gate speaks on them.

use haltproof_primitives::Provider;
use haltproof_venues::{Category, Phase, lifi, relay};

use crate::{Asset, Facts, Finding, Inspection, Kind};

pub(crate) fn lifi(body: lifi::StatusBody) -> Inspection {
    let phase = body.phase();
    let (sending, receiving) = (body.sending.unwrap_or_default(), body.receiving.unwrap_or_default());
    let asset = |lifi::LegToken { address, symbol, decimals }| Asset { address, symbol, decimals };
    let facts = Facts {
        tool: body.tool,
        from_chain: sending.chain_id,
        to_chain: receiving.chain_id,
        sell: sending.token.map(asset),
        buy: receiving.token.map(asset),
        amount_in: sending.amount,
        amount_out: receiving.amount,
        sender: body.from_address,
        recipient: body.to_address,
        transactions: sending.tx_hash.into_iter().chain(receiving.tx_hash).collect(),
        stated_fees: body.charges,
        ..Facts::default()
    };
    status(Provider::Lifi, phase, [Some(body.status), body.substatus], facts)
}

pub(crate) fn relay(body: relay::StatusBody) -> Inspection {
    let phase = body.phase();
    let facts = Facts {
        from_chain: body.origin_chain_id,
        to_chain: body.destination_chain_id,
        transactions: [body.in_tx_hashes, body.tx_hashes].concat(),
        ..Facts::default()
    };
    status(Provider::Relay, phase, [Some(body.status), body.fail_reason.filter(|reason| reason != "N/A")], facts)
}

fn status(provider: Provider, phase: Phase, words: [Option<String>; 2], facts: Facts) -> Inspection {
    let words = words.into_iter().flatten().collect::<Vec<_>>().join("/");
    let meaning = match phase {
        Phase::Delivered => Finding::note(format!("{words}: the provider says that it delivered")),
        Phase::Pending => Finding::note(format!("{words}: not final; keep asking, and send nothing again")),
        Phase::NotFound => Finding::note(format!("{words}: no deposit was seen, which is no proof that none was made")),
        Phase::Partial => Finding::warning(format!("{words}: another token arrived than the one asked for")),
        Phase::Refunded => Finding::warning(format!("{words}: the funds were returned and nothing was delivered")),
        Phase::Failed => Finding::warning(format!("{words}: nothing was delivered, and no refund is reported")),
        Phase::Unknown => Finding::warning(format!("{words}: this status is no evidence of success or of failure")),
    };
    let caveat =
        Finding::note("a status is the provider's word: check that it names your transaction, and read the chain");
    Inspection {
        provider,
        kind: Kind::Status,
        facts: Facts { status: Some(phase), ..facts },
        findings: vec![meaning, caveat],
    }
}

pub(crate) fn lifi_error(body: lifi::ErrorBody) -> Inspection {
    let said = format!("{}: {}", body.code, body.message);
    if !body.is_not_found() {
        return error(Provider::Lifi, said, body.category());
    }
    // The body does not say which call it answers, so it has no category.
    let mut inspection = error(Provider::Lifi, said, None);
    let meaning =
        "from /status this is an unknown hash, which is no proof that nothing was sent; from /quote, an unknown token";
    inspection.findings.push(Finding::note(meaning));
    inspection
}

pub(crate) fn relay_error(body: relay::ErrorBody) -> Inspection {
    let said = format!("{}: {}", body.error_code.as_deref().unwrap_or("no code"), body.message);
    error(Provider::Relay, said, body.category())
}

fn error(provider: Provider, said: String, category: Option<Category>) -> Inspection {
    let advice = category.map(|category| match category.retryable() {
        true => Finding::note("the same request may succeed after a wait"),
        false => Finding::note("sending the same request again will not help"),
    });
    let findings = [Finding::warning(said)].into_iter().chain(advice).collect();
    Inspection { provider, kind: Kind::Error, facts: Facts { category, ..Facts::default() }, findings }
}
