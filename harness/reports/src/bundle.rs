//! An evidence bundle: one case, with all that it takes to run or judge it again, and no secret.

use std::io::Read;

use alloy::primitives::B256;
use haltproof_oracle::{Case as Evidence, Violation};
use haltproof_primitives::Timestamp;
use haltproof_runner::{Scenario, report::Verdict};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Publication, VERSION, publication::Entry};

const FORMAT: u32 = 1;
const BYTES_MAX: u64 = 128 << 20;
const STEM_CHARS_MAX: usize = 80;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    version: u32,
    /// The version of Haltproof that wrote it.
    pub(crate) haltproof: String,
    pub(crate) scenario: Source,
    pub(crate) case: String,
    pub(crate) seed: u64,
    pub(crate) backend: String,
    pub(crate) without: Vec<String>,
    pub(crate) agent: Option<Terms>,
    /// Whether an outside seller was on trial.
    pub(crate) seller: bool,
    pub(crate) verdict: String,
    pub(crate) violations: Vec<Violation>,
    /// What else failed the case: unmet expectations, or the harness's own error.
    pub(crate) problems: Vec<String>,
    /// Of the calls as they were made, secrets and all.
    pub(crate) trace_hash: Option<B256>,
    pub(crate) began: Timestamp,
    pub(crate) evidence: Option<Evidence>,
    pub(crate) fork_recording: Option<Box<RawValue>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

/// The terms on which an outside agent was judged. Its command is not among them: a bundle is data.
#[derive(Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) clock: String,
    pub(crate) preapproved: bool,
    pub(crate) waived: Vec<String>,
}

impl Bundle {
    pub fn read(source: impl Read) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
            haltproof: String,
        }
        let mut bytes = Vec::new();
        if source.take(BYTES_MAX + 1).read_to_end(&mut bytes).map_err(Error::bundle)? as u64 > BYTES_MAX {
            return Err(Error::bundle(format_args!("it is larger than {} MiB", BYTES_MAX >> 20)));
        }
        match serde_json::from_slice(&bytes).map_err(Error::bundle)? {
            Header { version: FORMAT, .. } => serde_json::from_slice(&bytes).map_err(Error::bundle),
            Header { version, haltproof } => Err(Error::bundle(format_args!(
                "it is version {version}, from Haltproof {haltproof}, and Haltproof {VERSION} reads version {FORMAT}"
            ))),
        }
    }

    /// Letters, digits and dashes. The digest parts cases whose names would come out alike.
    pub fn file_name(&self) -> String {
        let file = self.scenario.name.rsplit('/').next().unwrap_or_default().trim_end_matches(".toml");
        let words = [file, &self.case].into_iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let mut stem = words.filter(|word| !word.is_empty()).map(|word| format!("{word}-")).collect::<String>();
        stem.truncate(STEM_CHARS_MAX);
        let digest = alloy::primitives::keccak256(format!("{}\0{}\0{}", self.scenario.name, self.case, self.seed));
        format!("{}{}.json", stem.to_ascii_lowercase(), alloy::hex::encode(&digest[..6]))
    }
}

impl Publication {
    /// One for each case that failed, or with `all` for each case. `recording` is the JSON of the forks' reads.
    pub fn bundles<'a>(
        &'a self,
        scenarios: &'a [Scenario],
        recording: Option<&'a str>,
        all: bool,
    ) -> impl Iterator<Item = Result<Bundle, Error>> {
        let wanted = self.cases().filter(move |case| all || case.has_failed());
        wanted.map(move |case| self.bundle(&case, scenarios, recording))
    }

    fn bundle(&self, case: &Entry<'_>, scenarios: &[Scenario], recording: Option<&str>) -> Result<Bundle, Error> {
        let (report, result, finding) = (self.report(), case.result, case.result.finding.as_ref());
        let scenario = scenarios.iter().find(|scenario| scenario.name == result.scenario);
        let scenario = scenario.ok_or_else(|| Error::Render(format!("{} is not of this run", result.scenario)))?;
        let owned = |ids: &[&str]| ids.iter().map(ToString::to_string).collect();
        let mismatches = finding.iter().flat_map(|it| &it.mismatches).map(ToString::to_string);
        let recording = recording.map(|json| RawValue::from_string(json.into())).transpose();
        Ok(Bundle {
            version: FORMAT,
            haltproof: VERSION.into(),
            scenario: Source { name: scenario.name.clone(), text: scenario.text.to_string() },
            case: result.name.clone(),
            seed: report.seed,
            backend: report.backend.to_string(),
            without: owned(&report.without),
            agent: report.agent.as_ref().map(|agent| Terms {
                clock: agent.clock.to_string(),
                preapproved: agent.preapproved,
                waived: owned(&agent.waived),
            }),
            seller: self.invocation.has_seller,
            verdict: result.verdict.to_string(),
            violations: finding.map(|it| it.violations.clone()).unwrap_or_default(),
            problems: mismatches.chain(result.error.clone().filter(|_| result.verdict == Verdict::Error)).collect(),
            trace_hash: finding.map(|it| it.trace_hash),
            began: finding.map(|it| it.began).unwrap_or_default(),
            evidence: case.evidence()?,
            fork_recording: recording.map_err(|error| Error::Render(error.to_string()))?,
        })
    }
}
