//! A state's hooks, and what they are given.

use std::fmt;
use std::ops::Deref;
use std::panic::Location;

use super::StateKey;
use super::control::Control;
use super::requests::{Request, Requester, VisitId};
use crate::label::Site;
use crate::skip::Skips;
use crate::{Cx, Group, Handle, Options};

/// A state that has data of its own, or that several machines use. Every hook
/// is optional. For one made of closures, see
/// [`StateMachine::state`](crate::StateMachine::state).
///
/// ```
/// use sinew::{State, StateKey, Visit};
///
/// /// Stops itself after a while, in any machine.
/// struct Delay(f32);
///
/// impl<W: 'static, K: StateKey> State<W, K> for Delay {
///     fn enter(&mut self, visit: &mut Visit<W, K>) {
///         let seconds = self.0;
///         visit.start_body(move |cx, _| cx.wait_seconds(seconds));
///     }
/// }
/// ```
///
/// A panic in a hook goes to the error handler. If it was in `enter`, the visit
/// is undone: its fibers are unwound, and `exit` is not called. After any
/// other, `exit` is the only hook left, and the state is popped.
#[allow(unused_variables, reason = "the names are for the docs")]
pub trait State<W, K> {
    /// A visit begins.
    fn enter(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// Once a frame, while the state is on top.
    fn update(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// The visit ends. Its fibers have been unwound.
    fn exit(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// Another state has covered this one.
    fn enter_background(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// Once a frame, while the state is covered.
    fn background_update(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// The state is on top again.
    fn exit_background(&mut self, visit: &mut Visit<'_, '_, W, K>) {}

    /// Whether the visit's fibers pause while it is covered. By default they run on.
    fn pauses_when_covered(&self) -> bool {
        false
    }
}

/// What stays the same throughout a visit.
pub(super) struct Identity<K> {
    pub id: VisitId,
    pub key: K,
    pub group: Group,
    pub control: Control<K>,
}

/// The machine, to a hook that is running.
pub(super) trait Machine<W, K> {
    fn switch(&mut self, cx: &mut Cx<'_, W>, from: VisitId, to: K) -> bool;

    fn has_left(&self, visit: VisitId) -> bool;
}

/// What a hook is given: the world, and one visit to a state. It derefs to the
/// visit's [`Control`], for `go_to`, `push` and `stop`.
///
/// Each visit owns a group. Leaving the state unwinds the fibers in it, and so
/// abandons the background jobs whose tasks they hold.
pub struct Visit<'a, 'fiber, W, K> {
    cx: &'a mut Cx<'fiber, W>,
    identity: &'a Identity<K>,
    machine: &'a mut dyn Machine<W, K>,
}

impl<'a, 'fiber, W, K> Visit<'a, 'fiber, W, K> {
    pub(super) fn new(
        cx: &'a mut Cx<'fiber, W>,
        identity: &'a Identity<K>,
        machine: &'a mut dyn Machine<W, K>,
    ) -> Self {
        Self { cx, identity, machine }
    }

    pub(super) fn has_left(&self) -> bool {
        self.machine.has_left(self.identity.id)
    }
}

impl<'fiber, W: 'static, K: StateKey> Visit<'_, 'fiber, W, K> {
    /// The world.
    pub fn world(&mut self) -> &mut W {
        self.cx.world()
    }

    /// The world, to read.
    pub fn peek(&self) -> &W {
        self.cx.peek()
    }

    /// The machine's own fiber, for its clocks. A hook cannot wait, so this is
    /// shared. What it spawns is outside the visit, and outlives it.
    pub fn cx(&self) -> &Cx<'fiber, W> {
        self.cx
    }

    /// The visit's group, to scale or to pass in [`Options`].
    pub fn group(&self) -> &Group {
        &self.identity.group
    }

    /// Goes to `key` on the spot: on the next line, this state's fibers are unwound, its
    /// `exit` has run, and so has the new state's `enter`.
    ///
    /// If that cannot be done now, this is a [`go_to`](Control::go_to) and returns false:
    /// when the state is covered or exiting, the machine is locked, or the call is made
    /// from within a hook that entering `key` would call again.
    ///
    /// A [`State`] cannot `exit` while one of its hooks has it borrowed. So there the switch
    /// comes as the hook returns, and this gives false.
    pub fn switch_to(&mut self, key: K) -> bool {
        self.machine.switch(self.cx, self.identity.id, key)
    }

    /// Spawns a fiber that ends with the visit, if not before.
    #[track_caller]
    pub fn spawn<T: 'static>(&self, body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static) -> Handle<T> {
        self.spawn_with(Options::new(), body)
    }

    /// Spawns the state's body: a fiber that [stops](Control::stop) the state
    /// when it returns. If it panics or exits, the state is popped.
    #[track_caller]
    pub fn start_body(&self, body: impl FnOnce(&mut Cx<'_, W>, &Control<K>) + 'static) {
        self.start_body_at(Location::caller(), body);
    }

    pub(super) fn start_body_at(
        &self,
        site: Site,
        body: impl FnOnce(&mut Cx<'_, W>, &Control<K>) + 'static,
    ) {
        let mut end = BodyEnd {
            control: self.control_for_a_body(),
            group: self.group().clone(),
            has_returned: false,
        };
        self.spawn_with(self.body_options(site), move |cx| {
            body(cx, &end.control);
            end.stop_state(cx);
        });
    }

    /// The fiber is no child of the machine's, so that each state's unwind just before its `exit`.
    #[track_caller]
    pub(super) fn spawn_with<T: 'static>(
        &self,
        options: Options,
        body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static,
    ) -> Handle<T> {
        let handle = self.cx.spawn_with(options.group(self.group()).heir(), body);
        Skips::add_guest(handle.fiber());
        handle
    }

    pub(super) fn body_options(&self, site: Site) -> Options {
        let name = self.group().name().strip_prefix(GROUP_PREFIX).unwrap_or_default();
        Options::new().name(name.to_owned()).spawn_site(site)
    }

    pub(super) fn control_for_a_body(&self) -> Control<K> {
        Control::new(self.shared().clone(), Requester::Body(self.identity.id))
    }
}

/// A visit's group is named this, and then its key.
pub(super) const GROUP_PREFIX: &str = "state ";

/// Tells the machine how a body ended, even one that never started.
struct BodyEnd<K: StateKey> {
    control: Control<K>,
    group: Group,
    has_returned: bool,
}

impl<K: StateKey> BodyEnd<K> {
    fn stop_state<W>(&mut self, cx: &Cx<'_, W>) {
        self.has_returned = true;
        // Freezing is dear, and most states have no fiber but their body.
        if cx.fiber().is_alone_in(&self.group) {
            self.control.request_at_last(Request::Stop);
        } else {
            self.control.request(Request::Stop);
        }
    }
}

impl<K: StateKey> Drop for BodyEnd<K> {
    fn drop(&mut self) {
        if !self.has_returned {
            self.control.request(Request::Fail);
        }
    }
}

impl<W, K> Deref for Visit<'_, '_, W, K> {
    type Target = Control<K>;

    fn deref(&self) -> &Control<K> {
        &self.identity.control
    }
}

impl<W, K: StateKey> fmt::Debug for Visit<'_, '_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Visit").field(&self.identity.key).finish()
    }
}
