//! `haltproof explore`, driven as a user would, in an empty folder.

mod agents;
mod options;
mod proof;
#[expect(dead_code, reason = "shared with the tests of the other commands")]
#[path = "../cli/user.rs"]
mod user;
