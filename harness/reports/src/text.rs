//! The terminal's report, and the summary in Markdown.

use haltproof_runner::report::{Verdict, inert};

use crate::{Error, Publication, gates::matrix, publication::Entry};

/// CI services cap the size of a summary.
const SUMMARISED_MAX: usize = 50;

impl Publication {
    /// Each case that did not pass, and the totals. If `traced`, every case, with its timeline.
    pub fn terminal(&self, traced: bool) -> Result<String, Error> {
        let mut shown: Vec<_> = self.cases().filter(|case| traced || case.result.verdict != Verdict::Pass).collect();
        // What needs attention ends up nearest the totals.
        shown.sort_by_key(|case| !traced && needs_attention(case));
        let mut lines = Vec::new();
        for case in shown {
            lines.push(case.text()?);
            let timeline = case.result.finding.iter().filter(|_| traced).flat_map(|finding| &finding.timeline);
            lines.extend(timeline.map(|line| format!("    {}", inert(line))).chain([String::new()]));
        }
        lines.extend(self.notices.iter().chain([&self.totals]).cloned());
        Ok(lines.join("\n"))
    }

    /// Words that are not our own stand only in indented code blocks, which nothing inside them can close.
    pub fn markdown(&self) -> Result<String, Error> {
        let code = |text: &str| text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n");
        let mut blocks = vec![format!("## Haltproof: {}", self.headline()), self.totals.clone()];
        if !self.notices.is_empty() {
            blocks.extend(["### Terms of this run".into(), code(&self.notices.join("\n"))]);
        }
        let mut shown: Vec<_> = self.cases().filter(|case| case.result.verdict != Verdict::Pass).collect();
        shown.sort_by_key(|case| !needs_attention(case));
        blocks.extend((!shown.is_empty()).then(|| "### Cases that did not pass".into()));
        for case in shown.iter().take(SUMMARISED_MAX) {
            blocks.push(code(&case.text()?));
        }
        blocks.extend((shown.len() > SUMMARISED_MAX).then(|| format!("And {} more.", shown.len() - SUMMARISED_MAX)));

        let row = |row: &crate::gates::Row| {
            let [controls, halting] = [&row.controls, &row.halting].map(|it| format!("{} of {}", it.passed, it.of));
            format!("\n| `{}` | {} | {controls} | {halting} |", row.id, row.standing)
        };
        let rows: String = matrix(self.report()).iter().map(row).collect();
        let head = "### Gates\n\n| Gate | Standing | Controls passed | Halting cases passed |\n|---|---|---|---|";
        blocks.extend((!rows.is_empty()).then(|| format!("{head}{rows}")));
        Ok(blocks.join("\n\n") + "\n")
    }
}

fn needs_attention(case: &Entry<'_>) -> bool {
    case.has_failed() && !case.result.known_failure
}
