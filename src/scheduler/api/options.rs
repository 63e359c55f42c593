//! What can be chosen for a fiber when it is spawned.

use std::borrow::Cow;
use std::panic::Location;

use crate::label::{Name, Site};
use crate::names::Function;
use crate::scheduler::group::{Group, GroupGuard};
use crate::scheduler::phase::Phase;

/// A name, group, phase and stack size for a new fiber.
///
/// Where one option is enough, pass it alone: a name, a `&Group` or a [`Phase`].
///
/// ```
/// use sinew::{Options, Phase, Scheduler};
///
/// let scheduler = Scheduler::<()>::new();
/// scheduler.spawn_with("clouds", |cx| cx.next_frame());
/// scheduler.spawn_with(Options::new().name("camera").phase(Phase::Late), |cx| cx.next_frame());
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) name: Option<Name>,
    pub(crate) group: Option<Group>,
    pub(super) phase: Option<Phase>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) site: Option<Site>,
    pub(super) function: Option<Function>,
    pub(crate) carries_time: bool,
    pub(super) is_heir: bool,
}

impl Options {
    /// The defaults.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the fiber in failures, snapshots and traces. Without one, snapshots and the
    /// [history](crate::history) show the name of its function.
    pub fn name(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Puts the fiber in `group`. The default is the group of the fiber that
    /// spawns it, or else the root. Spawning panics if the group belongs to
    /// another scheduler.
    pub fn group(mut self, group: &Group) -> Self {
        self.group = Some(group.clone());
        self
    }

    /// Sets the fiber's home phase. The default is the home of the fiber that
    /// spawns it, or else [`Phase::Update`].
    pub fn phase(mut self, phase: Phase) -> Self {
        self.phase = Some(phase);
        self
    }

    /// Asks for at least this many bytes of stack, for the fiber and for each
    /// of its arms. See [`stacks`](crate::stacks).
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.stack_size = Some(bytes);
        self
    }

    /// Has each wait for seconds, and each tween, begin where the last one should have
    /// ended, not in the frame where it did. So a sequence keeps to the music at any
    /// frame rate. The fiber's arms, branches and states do the same.
    ///
    /// A wait that the leftover covers takes no frame, and nor does a tween of no length.
    /// The leftover is forgotten once any other wait lets time pass.
    ///
    /// ```
    /// # let (mut scheduler, mut beats) = (sinew::Scheduler::<u32>::new(), 0);
    /// scheduler.spawn_with(sinew::Options::new().carry_time(), |cx| loop {
    ///     cx.wait_seconds(0.125);
    ///     *cx.world() += 1;
    /// });
    /// (0..=3600).for_each(|_| scheduler.tick(&mut beats, 1.0 / 60.0));
    /// assert_eq!(beats, 480);
    /// ```
    pub fn carry_time(mut self) -> Self {
        self.carries_time = true;
        self
    }

    /// Sets the line that failures and snapshots give as the spawn site, for
    /// code that queues a spawn and makes it later.
    pub fn spawn_site(mut self, site: &'static Location<'static>) -> Self {
        self.site = Some(site);
        self
    }

    /// Shows the fiber by the name of `body`, unless a wrapper further out has given its own.
    #[inline(always)]
    pub(crate) fn for_body<Body>(mut self, body: &Body) -> Self {
        self.function.get_or_insert(Function::of(body));
        self
    }

    /// Has a spawned fiber inherit what a branch would, though it is no child.
    pub(crate) fn heir(mut self) -> Self {
        self.is_heir = true;
        self
    }
}

impl From<&'static str> for Options {
    fn from(name: &'static str) -> Self {
        Self::new().name(name)
    }
}

impl From<String> for Options {
    fn from(name: String) -> Self {
        Self::new().name(name)
    }
}

impl From<&Group> for Options {
    fn from(group: &Group) -> Self {
        Self::new().group(group)
    }
}

impl From<&GroupGuard> for Options {
    fn from(guard: &GroupGuard) -> Self {
        Self::new().group(guard)
    }
}

impl From<Phase> for Options {
    fn from(phase: Phase) -> Self {
        Self::new().phase(phase)
    }
}
