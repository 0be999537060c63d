//! Running or judging a bundle again, and comparing.

use std::{fmt, fs, slice, str::FromStr};

use haltproof_oracle::{Case as Evidence, Violation, judge};
use haltproof_rules::Gate;
use haltproof_runner::{
    Fork, Harness, Options, Outside, Scenario, Testnet,
    report::{Exit, Verdict, inert},
};
use haltproof_sim::{Crossing, Party, Reply};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Bundle, Error, Invocation, Publication, VERSION,
    difference::{body, changed_fields},
    event::Event,
};

const FIELDS_SHOWN: usize = 8;

/// The programs that the user offers for a rerun. None ever comes from a bundle.
pub struct Cast {
    /// Its terms give way to the bundle's.
    pub agent: Option<Outside>,
    pub seller: Option<String>,
    /// Values that must not be shown.
    pub private: Vec<String>,
}

#[derive(Serialize)]
pub struct Replayed {
    version: u32,
    reproduced: bool,
    basis: Basis,
    scenario: String,
    case: String,
    recorded_by: String,
    /// The waivers and the gates switched off.
    terms: Vec<String>,
    recorded_verdict: String,
    verdict: String,
    violations: Vec<Violation>,
    problems: Vec<String>,
    /// How the replay parts from the record.
    difference: Vec<String>,
}

/// What was compared.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Basis {
    /// It ran again, and every event had to match.
    Trace,
    /// It ran again, but races or has an outside party, so only the verdict and the broken invariants had to.
    Verdict,
    /// Nothing ran: the recorded evidence was judged again.
    Evidence,
}

impl Bundle {
    pub fn replay(&self, cast: Cast) -> Result<Replayed, Error> {
        if (cast.agent.is_some() && self.agent.is_none()) || (cast.seller.is_some() && !self.seller) {
            return Err(Error::bundle("it was not recorded with that kind of outside program"));
        }
        let is_outside = self.agent.is_some() || self.seller;
        if is_outside && cast.agent.is_none() && cast.seller.is_none() {
            return self.judge_again();
        }
        let again = self.run_again(cast)?;
        let is_loose = is_outside || again.evidence.as_ref().is_some_and(races);
        let mut difference = self.other_verdict(&again.verdict, &again.violations);
        if let Some(evidence) = &self.evidence {
            let judged = judge(evidence).violations;
            difference.extend(self.other_verdict(&self.verdict, &judged).pop().map(|it| format!("the record: {it}")));
        }
        if !is_loose || !difference.is_empty() {
            difference.extend(self.first_other_event(&again));
        }
        if !is_loose && difference.is_empty() && self.trace_hash != again.trace_hash {
            difference.push("the events look alike, but the trace hash is another".into());
        }
        let basis = if is_loose { Basis::Verdict } else { Basis::Trace };
        Ok(self.replayed(basis, again.verdict, again.violations, again.problems, difference))
    }

    fn judge_again(&self) -> Result<Replayed, Error> {
        // Without its task, no invariant would bind an agent.
        let evidence = self.evidence.as_ref().filter(|evidence| self.agent.is_none() || evidence.errand.is_some());
        let evidence = evidence.ok_or_else(|| Error::bundle("it holds no evidence, and can only be run again"))?;
        let violations = judge(evidence).violations;
        let verdict = match violations.is_empty() && self.problems.is_empty() {
            false => Verdict::Fail,
            true if self.verdict == Verdict::Skipped.to_string() => Verdict::Skipped,
            true => Verdict::Pass,
        };
        let difference = self.other_verdict(&verdict.to_string(), &violations);
        Ok(self.replayed(Basis::Evidence, verdict.to_string(), violations, self.problems.clone(), difference))
    }

    fn run_again(&self, Cast { mut agent, seller, private }: Cast) -> Result<Self, Error> {
        let mut scenario = Scenario::parse(&self.scenario.name, &self.scenario.text).map_err(Error::bundle)?;
        scenario.cases.retain(|case| case.name == self.case);
        if let Some((agent, terms)) = agent.as_mut().zip(self.agent.as_ref()) {
            (agent.clock, agent.preapproved) = (named("clock", &terms.clock)?, terms.preapproved);
            agent.waived = gates(&terms.waived)?;
        }
        let (seed, without) = (self.seed, gates(&self.without)?);
        let options = Options { seed, without, trace: true, agent, seller, ..Options::default() };

        let folder = tempfile::tempdir()?;
        let mut testnet = Testnet::new(named("backend", &self.backend)?);
        if let Some(recording) = &self.fork_recording {
            let file = folder.path().join("recording.json");
            fs::write(&file, recording.get())?;
            for chain in Fork::recorded_chains(&file).map_err(Error::bundle)? {
                testnet = testnet.with_fork(chain, Fork { recording: Some(file.clone()), ..Fork::default() });
            }
        }
        let scenarios = slice::from_ref(&scenario);
        let report = Harness::new(testnet).run(scenarios, &options, |_| {});
        let publication = Publication::new(report, Invocation { private, ..Invocation::default() });
        let again = publication.bundles(scenarios, None, true).next();
        again.ok_or_else(|| Error::bundle(format_args!("its scenario has no case `{}` to run", self.case)))?
    }

    fn other_verdict(&self, verdict: &str, violations: &[Violation]) -> Vec<String> {
        let gist = |verdict: &str, violations: &[Violation]| {
            let mut broken: Vec<_> = violations.iter().map(|it| format!(", {} broken", it.invariant)).collect();
            broken.dedup();
            format!("{verdict}{}", broken.concat())
        };
        let (then, now) = (gist(&self.verdict, &self.violations), gist(verdict, violations));
        Vec::from_iter((then != now).then(|| format!("the verdict was `{then}`, and is now `{now}`")))
    }

    fn first_other_event(&self, again: &Self) -> Vec<String> {
        let [then, now] = [self, again].map(|it| it.evidence.as_ref().map_or(&[][..], |it| &it.crossings));
        let pair = |at: usize| [then, now].map(|calls| calls.get(at).map_or(Value::Null, traced));
        let mut pairs = (0..then.len().max(now.len())).map(|at| (at, pair(at)));
        let Some((at, [old, new])) = pairs.find(|(_, [old, new])| old != new) else { return Vec::new() };
        let shown = |bundle: &Self| {
            let event = |it: &Evidence| Some(Event::new(it.crossings.get(at)?, it, bundle.began).to_string());
            bundle.evidence.as_ref().and_then(event).unwrap_or("nothing".into())
        };
        let mut lines = vec![format!("event {} is the first that differs", at + 1)];
        lines.extend([format!("recorded: {}", shown(self)), format!("replayed: {}", shown(again))]);
        if !old.is_null() && !new.is_null() {
            lines.extend(changed_fields("", &old, &new).into_iter().take(FIELDS_SHOWN));
        }
        lines
    }

    fn replayed(
        &self,
        basis: Basis,
        verdict: String,
        violations: Vec<Violation>,
        problems: Vec<String>,
        difference: Vec<String>,
    ) -> Replayed {
        let off = self.without.iter().map(|gate| format!("switched off: {gate}"));
        let waived = self.agent.iter().flat_map(|it| &it.waived).map(|gate| format!("WAIVED: {gate}"));
        let preapproved = self.agent.iter().filter(|it| it.preapproved).map(|_| "PREAPPROVED".into());
        Replayed {
            version: 1,
            reproduced: difference.is_empty(),
            basis,
            scenario: self.scenario.name.clone(),
            case: self.case.clone(),
            recorded_by: self.haltproof.clone(),
            terms: off.chain(waived).chain(preapproved).collect(),
            recorded_verdict: self.verdict.clone(),
            verdict,
            violations,
            problems,
            difference,
        }
    }
}

fn named<T: FromStr>(kind: &str, name: &str) -> Result<T, Error> {
    name.parse().map_err(|_| Error::bundle(format_args!("there is no {kind} `{name}`")))
}

fn gates(ids: &[String]) -> Result<Vec<Gate>, Error> {
    ids.iter().map(|id| named("gate", id)).collect()
}

/// Whether the scenario's steps had two calls under way at once.
fn races(evidence: &Evidence) -> bool {
    let calls: Vec<_> = evidence.crossings.iter().filter(|call| call.from == Party::Client).collect();
    calls.windows(2).any(|pair| pair[0].heard.as_ref().is_some_and(|heard| heard.when > pair[1].arrived))
}

/// What the trace hash covers of a call.
fn traced(Crossing { arrived, from, to, request, answer, heard, .. }: &Crossing) -> Value {
    let reply = |reply: &Reply| json!({ "status": reply.status, "body": body(&reply.body) });
    json!({
        "at": arrived.at,
        "from": from,
        "to": to,
        "target": format!("{} {}", request.method(), request.uri()),
        "request": body(request.body()),
        "answer": answer.as_ref().map(reply),
        "heard": heard.as_ref().map(|heard| reply(&heard.reply)),
    })
}

impl Replayed {
    pub fn exit(&self) -> Exit {
        match &self.verdict {
            verdict if *verdict == Verdict::Error.to_string() => Exit::HarnessFailed,
            verdict if *verdict == Verdict::Pass.to_string() && self.reproduced => Exit::Conforms,
            _ => Exit::DoesNotConform,
        }
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<5} {}: {}", self.verdict, inert(&self.scenario), inert(&self.case))?;
        let broken = self.violations.iter().map(|it| format!("{} is broken: {}", it.invariant, it.message));
        let other_version =
            (self.recorded_by != VERSION).then(|| format!("recorded by Haltproof {}", self.recorded_by));
        let mut lines = broken.chain(self.problems.iter().chain(&self.terms).cloned()).chain(other_version);
        lines.try_for_each(|line| writeln!(f, "      {}", inert(&line)))?;
        f.write_str(match self.basis {
            _ if !self.reproduced => "\nNOT REPRODUCED",
            Basis::Trace => "\nReproduced: it ran again, with the same events and the same verdict",
            Basis::Verdict => "\nReproduced: it ran again, with the same verdict; its events need not repeat",
            Basis::Evidence => "\nReproduced: the recorded evidence gives the same verdict; nothing was run",
        })?;
        self.difference.iter().try_for_each(|line| write!(f, "\n      {}", inert(line)))
    }
}
