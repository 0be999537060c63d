//! Seeds, shards and files.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::user::{User, assert_says, items};

#[test]
fn shards_add_up_to_the_whole_on_any_number_of_jobs() {
    // What is found is not at issue here, so neither is the exit code.
    let explore = |options| -> Value {
        let said = User::new().command(&format!("explore --runs 30 --seed 5 --format json {options}")).output();
        serde_json::from_slice(&said.unwrap().stdout).unwrap()
    };
    let total = |parts: &[Value], key: &str| {
        let mut sums = BTreeMap::<String, u64>::new();
        for (name, runs) in parts.iter().flat_map(|part| part[key].as_object().unwrap()) {
            *sums.entry(name.clone()).or_default() += runs.as_u64().unwrap();
        }
        sums
    };
    let (whole, shards) = ([explore("--jobs 1")], ["--shard 1/2 --jobs 3", "--shard 2/2"].map(explore));
    assert_eq!(shards[0]["runs"], 15);
    for key in ["kinds", "gates"] {
        assert_eq!(total(&shards, key), total(&whole, key));
    }
}

#[test]
fn a_file_is_never_overwritten_and_replays_without_the_seed() {
    let (user, line) = (User::new(), "explore --without payment_replay --runs 40 --seed 3 --out . --format json");
    user.write("at_most_once-client.toml", "mine");
    let found = user.runs(line, 1).json();
    let failure = items(&found["failures"]).iter().find(|failure| failure["kind"] == "client").unwrap();
    assert_eq!(failure["file"], "./at_most_once-client-2.toml");
    assert_eq!(user.read("at_most_once-client.toml"), "mine");

    let cases = user.runs("run at_most_once-client-2.toml --without payment_replay --format json", 1).cases();
    assert_eq!(cases[1]["violations"][0]["message"], failure["message"]);
}

#[test]
fn an_empty_shard_is_no_pass() {
    assert_says(&User::new().runs("explore --runs 1 --shard 2/2", 1).stdout, "nothing was judged");
}

#[test]
fn no_runs_is_bad_input() {
    User::new().runs("explore --runs 0", 2);
}
