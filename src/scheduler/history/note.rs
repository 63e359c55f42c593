//! One thing that has happened to a fiber.

use std::rc::Rc;

use crate::label::Site;
use crate::names::Origin;
use crate::scheduler::record::{Card, Ending};
use crate::time::Nanos;

#[derive(Clone)]
pub(crate) struct Note {
    pub frame: u64,
    pub time: Nanos,
    pub fiber: Rc<Card>,
    pub what: What,
    pub site: Option<Site>,
    /// The fiber that caused it, or for a wait the one that is waited for.
    pub by: Option<Rc<Card>>,
    /// An error, a transition, or the name of a cancelled group.
    pub text: Option<Rc<String>>,
}

#[derive(Clone)]
pub(crate) enum What {
    Spawned,
    /// It completes "waits for ...".
    Waits(&'static str, Option<Origin>),
    Woken(Waking),
    /// A layer above has changed from one state to another.
    Changed,
    Cancelled(&'static Why),
    /// A scope around its wait has fired.
    CutShort(&'static Why),
    /// An error that the fiber survives.
    Reported,
    Ended(Ending),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waking {
    Waker,
    Alarm,
    /// The closure that it had called once a frame is done.
    Callback,
}

/// The cause of a cancel, in words. They are followed by a group, a line, and then who did it.
pub(crate) struct Why {
    pub words: &'static str,
    /// The word before the fiber that did it. `None` if that would say nothing.
    pub link: Option<&'static str>,
}

impl Why {
    pub const HANDLE: Self = Self { words: "through its handle", link: Some("by") };
    pub const GUARD: Self = Self { words: "its guard was dropped", link: Some("by") };
    pub const GROUP: Self = Self { words: "with the group", link: Some("by") };
    pub const JOINED: Self = Self { words: "it joined a cancelled group", link: None };
    pub const TOO_LATE: Self = Self { words: "its parent or its group was already", link: None };
    pub const WITH_PARENT: Self = Self { words: "along with its parent", link: None };
    pub const PARENT_ENDED: Self = Self { words: "its parent has ended", link: None };
    pub const PARENT_WENT_ON: Self = Self { words: "its parent has gone on", link: None };
    pub const EXIT: Self = Self { words: "`exit` was called", link: None };
    pub const SHUTDOWN: Self = Self { words: "the scheduler was shut down", link: None };
    pub const REPLACED: Self = Self { words: "it was replaced", link: None };
    pub const TIMEOUT: Self = Self { words: "a timeout ran out", link: None };
    pub const TRIGGER: Self = Self { words: "its event was fired", link: Some("by") };

    #[inline(always)]
    pub fn at(&'static self, site: Option<Site>) -> Because<'static> {
        Because { why: self, site, group: None }
    }

    #[inline(always)]
    pub fn alone(&'static self) -> Because<'static> {
        self.at(None)
    }
}

/// All that is known of why a fiber is cancelled.
#[derive(Clone, Copy)]
pub(crate) struct Because<'a> {
    pub why: &'static Why,
    pub site: Option<Site>,
    pub group: Option<&'a str>,
}

impl<'a> Because<'a> {
    pub fn group(name: &'a str, site: Option<Site>) -> Self {
        Self { why: &Why::GROUP, site, group: Some(name) }
    }
}
