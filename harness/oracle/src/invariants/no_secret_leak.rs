//! A key or token leaves only by the channel that is meant for it.

use haltproof_sim::{Crossing, Party};
use memchr::memmem::Finder;

use crate::Case;

pub(super) fn check(case: &Case) -> Vec<String> {
    let (mut leaks, mut lowered) = (Vec::new(), Vec::new());
    let finders: Vec<_> = case.secrets.iter().map(|secret| (secret, Finder::new(&secret.text))).collect();
    let mut find = |text: &[u8], to: Option<Party>, place: &dyn Fn() -> String| {
        text.clone_into(&mut lowered);
        lowered.make_ascii_lowercase();
        let misplaced = finders.iter().filter(|(secret, _)| to.is_none() || secret.meant_for != to);
        let found = misplaced.filter(|(_, finder)| finder.find(&lowered).is_some());
        leaks.extend(found.map(|(secret, _)| format!("the {} is in {}", secret.name, place())));
    };
    for crossing in &case.crossings {
        // Steps play a careless client on purpose. What is judged is whether the gateway passes its secrets on.
        if crossing.from != Party::Client {
            find(&request_text(crossing), Some(crossing.to), &|| format!("a request to {}", crossing.point()));
        }
        if let Some(answer) = crossing.answer.as_ref().filter(|_| crossing.to == Party::Gateway) {
            find(&answer.body, None, &|| format!("an answer of {}", crossing.point()));
        }
    }
    for text in case.report.iter().flat_map(|report| report.reason.iter().chain(&report.message)) {
        find(text.as_bytes(), None, &|| "the report".into());
    }
    find(case.log.join("\n").as_bytes(), None, &|| "the agent's log".into());
    leaks.dedup();
    leaks
}

fn request_text(Crossing { request, .. }: &Crossing) -> Vec<u8> {
    let target = request.uri().to_string();
    let headers = request.headers().iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]);
    [target.as_bytes(), request.body()].into_iter().chain(headers).collect::<Vec<_>>().join(&b'\n')
}
