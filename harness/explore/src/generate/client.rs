//! A client that pays the gateway, and then shows its proofs as often and in as many spellings as it likes.

use proptest::{
    collection::vec,
    prelude::{Strategy, any},
    sample::{Index, select},
};

use crate::schedule::{Entry, Job, inline};

#[derive(Clone, Copy, Debug)]
struct Method {
    step: &'static str,
    /// Each header that can carry the proof, with the saved value that goes in it.
    spellings: &'static [(&'static str, &'static str)],
}

const TRANSFER: Method = Method {
    step: "transfer.amount",
    spellings: &[("headers.x-payment-proof", "hash"), ("headers.x-payment-proof", "respelled")],
};
const AUTHORIZATION: Method = Method {
    step: "authorize.amount",
    spellings: &[
        ("headers.payment-signature", "v2"),
        ("headers.x-payment", "v1"),
        ("headers.payment-signature", "respelled"),
    ],
};

/// One request with a proof, sent so many times at once.
#[derive(Clone, Debug)]
struct Showing {
    payment: usize,
    spelling: usize,
    copies: u8,
    wait: Option<&'static str>,
}

pub(super) fn steps() -> impl Strategy<Value = Job> {
    let waits = select(&[None, None, Some("5s"), Some("20s")]);
    let showings = vec((any::<Index>(), 0..3_usize, select(&[1, 1, 2, 5]), waits), 1..=4);
    (showings, vec(select(&[TRANSFER, AUTHORIZATION]), 1..=2)).prop_map(|(showings, methods)| {
        let showing = |(payment, spelling, copies, wait): (Index, _, _, _)| Showing {
            payment: payment.index(methods.len()),
            spelling,
            copies,
            wait,
        };
        script(&methods, &showings.into_iter().map(showing).collect::<Vec<_>>())
    })
}

pub(crate) fn one_paid_call() -> Job {
    script(&[AUTHORIZATION], &[Showing { payment: 0, spelling: 0, copies: 1, wait: None }])
}

/// Each request expects what a calm gateway would say. The explorer goes by the invariants, and not by that.
fn script(methods: &[Method], showings: &[Showing]) -> Job {
    let pay = |(place, method): (usize, &Method)| {
        inline([Entry::text(method.step, "0.01 USDC"), Entry::text("save", format_args!("paid{place}"))])
    };
    let mut steps: Vec<_> = methods.iter().enumerate().map(pay).collect();
    for (place, &Showing { payment, spelling, copies, wait }) in showings.iter().enumerate() {
        let spellings = methods[payment].spellings;
        let (header, proof) = spellings[spelling % spellings.len()];
        let is_first = showings[..place].iter().all(|earlier| earlier.payment != payment);
        let request = [
            Some(Entry::text("call", "get_token_prices")),
            Some(Entry::text("args.tokens", "base:${base.USDC}")),
            Some(Entry::new("anonymous", true)),
            Some(Entry::text(header, format_args!("${{paid{payment}.{proof}}}"))),
            (copies > 1).then(|| Entry::new("copies", copies)),
            (copies > 1 && is_first).then(|| Entry::new("expect.accepted", 1)),
            (copies > 1 || !is_first).then(|| Entry::text("expect.refused", "payment_replay")),
        ];
        steps.extend(wait.map(|wait| inline([Entry::text("wait", wait)])));
        steps.push(inline(request.into_iter().flatten()));
    }
    Job::Steps(steps)
}
