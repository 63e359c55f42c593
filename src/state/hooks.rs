//! A state's hooks, and what they are given.

use std::fmt;
use std::ops::Deref;
use std::panic::Location;

use super::StateKey;
use super::control::{Control, Departure};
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

/// What a hook is given: the world, and one stay in a state. It derefs to the
/// visit's [`Control`], for `go_to`, `push` and `stop`.
///
/// Each visit owns a group. Leaving the state unwinds the fibers in it, and so
/// abandons the background jobs whose tasks they hold.
pub struct Visit<'a, 'fiber, W, K> {
    pub(super) cx: &'a mut Cx<'fiber, W>,
    pub(super) key: K,
    pub(super) group: &'a Group,
    pub(super) control: &'a Control<K>,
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
        self.group
    }

    /// Spawns a fiber that ends with the visit, if not before.
    #[track_caller]
    pub fn spawn<T: 'static>(&self, body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static) -> Handle<T> {
        self.cx.spawn_with(Options::from(self.group).guest(), body)
    }

    /// Spawns the state's body: a fiber that [stops](Control::stop) the state
    /// when it returns. If it panics or exits, the state is popped.
    #[track_caller]
    pub fn start_body(&self, body: impl FnOnce(&mut Cx<'_, W>, &Control<K>) + 'static) {
        self.start_body_at(Location::caller(), body);
    }

    pub(super) fn start_body_at(
        &self,
        site: &'static Location<'static>,
        body: impl FnOnce(&mut Cx<'_, W>, &Control<K>) + 'static,
    ) {
        let mut end = BodyEnd { control: self.control.clone(), departure: Departure::Fail };
        let options = Options::new().name(format!("{:?}", self.key)).group(self.group);
        self.cx.spawn_with(options.spawn_site(site).guest(), move |cx| {
            body(cx, &end.control);
            end.departure = Departure::Stop;
            drop(end);
        });
    }
}

/// Tells the machine how a body ended, even one that never started.
struct BodyEnd<K: StateKey> {
    control: Control<K>,
    departure: Departure<K>,
}

impl<K: StateKey> Drop for BodyEnd<K> {
    fn drop(&mut self) {
        self.control.leave(self.departure);
    }
}

impl<W, K> Deref for Visit<'_, '_, W, K> {
    type Target = Control<K>;

    fn deref(&self) -> &Control<K> {
        self.control
    }
}

impl<W, K: StateKey> fmt::Debug for Visit<'_, '_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Visit").field(&self.key).finish()
    }
}
