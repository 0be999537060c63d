//! JUnit XML: a suite for each scenario file, and one for the run as a whole.

use std::collections::BTreeMap;

use haltproof_runner::report::{Exit, Verdict, inert};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{Error, Publication, publication::Entry};

impl Publication {
    pub fn junit(&self) -> Result<String, Error> {
        let mut suites = BTreeMap::new();
        for case in self.cases() {
            let file = inert(&case.result.scenario);
            let mut test = TestCase::new(inert(&case.result.name), status(&case)?);
            test.set_classname(file.clone());
            suites.entry(file.clone()).or_insert_with(|| TestSuite::new(file)).add_test_case(test);
        }
        let mut report = Report::new("haltproof");
        report.add_test_suite(self.whole_run()).add_test_suites(suites.into_values());
        report.to_string().map_err(|error| Error::Render(error.to_string()))
    }

    /// A run can fail with no failing case. Its terms are test cases too, since few viewers show properties.
    fn whole_run(&self) -> TestSuite {
        let mut status = TestCaseStatus::success();
        if self.report().exit() != Exit::Conforms {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_message(format!("{}: {}", self.headline(), self.totals));
            status.set_description(self.notices.join("\n"));
        }
        let mut suite = TestSuite::new("the run");
        suite.add_test_case(TestCase::new("the run conforms", status));
        suite.add_test_cases(self.notices.iter().map(|it| TestCase::new(it.clone(), TestCaseStatus::skipped())));
        suite
    }
}

fn status(case: &Entry<'_>) -> Result<TestCaseStatus, Error> {
    let mut status = match case.result.verdict {
        Verdict::Pass => return Ok(TestCaseStatus::success()),
        _ if case.result.known_failure => TestCaseStatus::skipped(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let text = case.text()?;
    let excuse = if case.result.known_failure { "known to fail: " } else { "" };
    status.set_message(format!("{excuse}{}", text.lines().nth(1).unwrap_or_default().trim())).set_description(text);
    Ok(status)
}
