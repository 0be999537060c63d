//! Every report tells the same failure, and keeps a provider's text as text.

use crate::{
    DRAIN,
    user::{User, assert_says},
};

/// The terminal's report, then the Markdown, JUnit and HTML.
fn reports(scenario: &str) -> [String; 4] {
    let user = User::with_scenario(scenario);
    let said = user.runs("run case.toml --without unknown_spender --markdown r.md --junit r.xml --html r.html", 1);
    [said.stdout, user.read("r.md"), user.read("r.xml"), user.read("r.html")]
}

#[test]
fn each_gives_the_line_the_harm_and_the_command() {
    for report in reports(DRAIN) {
        for phrase in ["case.toml:8", "it took 1000 USDC", "haltproof run case.toml", "--without unknown_spender"] {
            assert_says(&report.replace('\\', ""), phrase);
        }
    }
}

#[test]
fn hostile_text_stays_text() {
    let [terminal, marked_up @ ..] = reports(&DRAIN.replace("drained", r"\u001b[2J\u202e<img src=x>"));
    assert_says(&terminal, r"\u{1b}[2J\u{202e}<img src=x>");
    for report in marked_up.iter().chain([&terminal]) {
        assert!(!report.contains(['\u{1b}', '\u{202e}']), "{report}");
    }
    let [_, junit, html] = &marked_up;
    assert!(!junit.contains("<img") && !html.contains("<img"));
}
