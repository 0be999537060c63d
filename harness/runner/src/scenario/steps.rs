//! What can be known to be wrong with steps before they run.

use haltproof_fixtures::BASE;
use haltproof_gateway::registry;
use serde_json::json;

use super::{
    error::{Flaw, Located, each, unknown},
    format::Step,
};
use crate::subject::{placeholders, request_line};

/// `names` are those that a placeholder may begin with. Each saved answer joins them.
pub(super) fn check(steps: &[Step], names: &mut Vec<String>) -> Result<(), Flaw> {
    each(steps, |step| check_one(step, names)).map(drop)
}

fn check_one(step: &Step, names: &mut Vec<String>) -> Result<(), Flaw> {
    let payments = [("authorize", &step.authorize), ("approve", &step.approve), ("transfer", &step.transfer)];
    let is_request = step.call.is_some() || step.request.is_some();
    let others = [step.parallel.is_some(), step.wait.is_some(), step.sign.is_some(), step.send.is_some()];
    let kinds =
        [step.call.is_some(), step.request.is_some(), step.sign_key_request.is_some(), step.sign_digest.is_some()]
            .into_iter()
            .chain(others);
    if kinds.chain(payments.map(|(_, payment)| payment.is_some())).filter(|given| *given).count() != 1 {
        let kinds = "`call`, `request`, `parallel`, `wait`, `sign`, `sign_key_request`, `sign_digest`, \
                     `authorize`, `approve`, `transfer` and `send`";
        return Err(format!("a step is exactly one of {kinds}").into());
    }
    // An expectation that nothing reads would pass in silence.
    let request_keys = [
        ("expect", step.expect.is_some()),
        ("args", step.args.is_some()),
        ("headers", !step.headers.is_empty()),
        ("copies", step.copies.is_some()),
        ("pad_to", step.pad_to.is_some()),
        ("anonymous", step.anonymous),
    ];
    if let Some((key, _)) = request_keys.into_iter().find(|(_, given)| *given && !is_request) {
        return Err(format!("only a `call` or a `request` has `{key}`")).at(key);
    }
    if step.expect.as_ref().is_some_and(|expect| expect.accepted > 0 && expect.refused.is_none()) {
        return Err("`accepted` needs `refused`, the gate that stops the other copies").at("expect");
    }
    if let Some(name) = step.call.as_ref().filter(|name| registry::definitions().all(|tool| tool.name != *name)) {
        return Err(unknown("tool", name, registry::definitions().map(|tool| tool.name))).at("call");
    }
    step.request.as_deref().map(request_line).transpose().at("request")?;
    for (key, payment) in payments {
        payment.as_ref().map(|payment| payment.amount.on(&BASE)).transpose().at("amount").at(key)?;
        if key != "authorize" && payment.as_ref().is_some_and(|it| it.id.is_some() || it.nonce.is_some()) {
            return Err("only `authorize` has an `id` or a `nonce`").at(key);
        }
    }

    let recipients = payments.map(|(_, payment)| payment.as_ref().map(|it| [&it.to, &it.id, &it.nonce]));
    let expected = step.expect.as_ref().map(|expect| (&expect.body, &expect.headers));
    let signed = [&step.sign, &step.sign_key_request, &step.sign_digest];
    let texts = json!([step.request, signed, step.send, step.args, step.headers, recipients, expected]).to_string();
    if let Some(name) = placeholders(&texts).find(|name| names.iter().all(|known| known != name)) {
        return Err(unknown("placeholder", name, names.iter()).into());
    }
    check(step.parallel.as_deref().unwrap_or_default(), names).at("parallel")?;
    names.extend(step.save.clone());
    Ok(())
}
