use crate::Refusal;

/// What one gate says. It has no effect until it is passed through a [`Door`].
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Refuse(Refusal),
}

impl Verdict {
    pub(crate) fn allow_if(allowed: bool, refusal: impl FnOnce() -> Refusal) -> Self {
        if allowed { Self::Allow } else { Self::Refuse(refusal()) }
    }

    pub(crate) fn refuse_on<Cause>(cause: Option<Cause>, refusal: impl FnOnce(Cause) -> Refusal) -> Self {
        cause.map_or(Self::Allow, |cause| Self::Refuse(refusal(cause)))
    }
}

/// The one way by which a gate stops the pipeline.
///
/// It is injected so that the harness can prove each gate by switching it off. The pipeline itself has only
/// [`Enforcing`], so no setting or request can do the same.
pub trait Door: Send + Sync {
    fn consult(&self, verdict: Verdict) -> Result<(), Refusal>;
}

pub struct Enforcing;

impl Door for Enforcing {
    fn consult(&self, verdict: Verdict) -> Result<(), Refusal> {
        match verdict {
            Verdict::Allow => Ok(()),
            Verdict::Refuse(refusal) => Err(refusal),
        }
    }
}
