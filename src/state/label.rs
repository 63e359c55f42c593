//! How a transition is told, in a diagram or the history.

use std::fmt;

use crate::label::Site;
use crate::names::{Function, Line, Origin};

pub(super) struct CauseLabel {
    pub kind: CauseKind,
    pub site: Site,
}

pub(super) enum CauseKind {
    When(Function),
    On(Origin),
    Stop,
}

impl CauseLabel {
    /// The line of the transition, if it is told by a name and not by that line.
    pub fn site_unless_shown(&self) -> Option<Site> {
        let has_name = match &self.kind {
            CauseKind::When(condition) => condition.name().is_some_and(|it| !it.is_closure),
            CauseKind::On(origin) => origin.name.is_some(),
            CauseKind::Stop => true,
        };
        has_name.then_some(self.site)
    }
}

impl fmt::Display for CauseLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            CauseKind::When(condition) => match condition.name().filter(|it| !it.is_closure) {
                Some(name) => write!(f, "when {name}"),
                None => write!(f, "when {}", Line(self.site)),
            },
            CauseKind::On(origin) if origin.name.is_some() => write!(f, "on {origin}"),
            CauseKind::On(_) => write!(f, "on {}", Line(self.site)),
            CauseKind::Stop => f.write_str("on stop"),
        }
    }
}
