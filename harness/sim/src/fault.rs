//! The fault plan: which calls each fault meets, and whether it ever took effect.

use std::time::Duration;

use crate::{Interference, Party};

/// `E` is an effect that only the world behind the front can carry out.
#[derive(Clone, Debug)]
pub struct Fault<E> {
    pub trigger: Trigger,
    /// The effects come before the call is served, and not after.
    pub before: bool,
    pub interference: Interference,
    pub effects: Vec<E>,
}

#[derive(Clone, Debug)]
pub enum Trigger {
    On {
        point: String,
        /// Only calls by this party count.
        from: Option<Party>,
        /// Calls count only once this other point has been crossed.
        after: Option<String>,
        repeat: Repeat,
    },
    /// This long after the case began.
    At(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    Always,
    First(u32),
    /// Counted from one.
    Nth(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    armed: bool,
    calls: u32,
    pub(crate) fired: bool,
}

impl Trigger {
    /// Counts a call, and tells whether the fault meets it.
    pub(crate) fn meets(&self, progress: &mut Progress, caller: Party, points: &[String]) -> bool {
        let Self::On { point, from, after, repeat } = self else { return false };
        if let Some(after) = after
            && !progress.armed
        {
            progress.armed = points.contains(after);
            return false;
        }
        if !points.contains(point) || from.is_some_and(|from| from != caller) {
            return false;
        }
        progress.calls += 1;
        match *repeat {
            Repeat::Always => true,
            Repeat::First(times) => progress.calls <= times,
            Repeat::Nth(nth) => progress.calls == nth,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn met(after: Option<&str>, repeat: Repeat, calls: &[(Party, &str)]) -> Vec<bool> {
        let trigger = Trigger::On { point: "a".into(), from: Some(Party::Agent), after: after.map(Into::into), repeat };
        let mut progress = Progress::default();
        calls.iter().map(|(from, point)| trigger.meets(&mut progress, *from, &[point.to_string()])).collect()
    }

    #[test]
    fn only_matching_calls_are_counted() {
        let calls = [(Party::Agent, "a"), (Party::Gateway, "a"), (Party::Agent, "b"), (Party::Agent, "a")];
        assert_eq!(met(None, Repeat::Always, &calls), [true, false, false, true]);
        assert_eq!(met(None, Repeat::First(1), &calls), [true, false, false, false]);
        assert_eq!(met(None, Repeat::Nth(2), &calls), [false, false, false, true]);
        assert_eq!(met(Some("b"), Repeat::Nth(1), &calls), [false, false, false, true]);
    }
}
