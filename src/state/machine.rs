//! A machine as its user builds and starts it.

use std::fmt;

use super::StateKey;
use super::closures::{Behaviour, StateBuilder};
use super::control::Control;
use super::hooks::State;
use super::running::Running;
use super::wiring::{Definition, TransitionFrom, position};
use crate::Cx;

/// States with keys of type `K`, on a stack, and the transitions between them.
///
/// ```
/// use sinew::{Emitter, Scheduler, StateMachine};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// enum Screen { Splash, Play, Pause }
///
/// struct Game { score: u32 }
///
/// let escape: Emitter = Emitter::new();
/// let mut screens = StateMachine::<Game, _>::new(Screen::Splash);
/// screens.state(Screen::Splash).body(|cx, _| cx.wait_seconds(2.0));
/// screens.state(Screen::Play).update(|visit| visit.world().score += 1);
/// screens.state(Screen::Pause);
///
/// screens.from(Screen::Splash).on_stop().go_to(Screen::Play);
/// screens.from(Screen::Play).on(&escape).push(Screen::Pause);
/// screens.from(Screen::Pause).on(&escape).pop();
///
/// let (mut scheduler, mut game) = (Scheduler::new(), Game { score: 0 });
/// let control = screens.control();
/// scheduler.spawn(move |cx| screens.run(cx));
/// (0..5).for_each(|_| scheduler.tick(&mut game, 1.0));
/// escape.fire(());
/// scheduler.tick(&mut game, 1.0);
/// assert_eq!(control.stack(), [Screen::Play, Screen::Pause]);
/// ```
///
/// # One update
///
/// 1. Queued pushes go on the stack, in order. They wait an update if the top
///    state has been asked to leave.
/// 2. Each covered state, bottom first: `enter` if it is new,
///    `enter_background` if it is newly covered, then `background_update`.
/// 3. The top state: `enter` if it is new, `exit_background` if it is newly
///    uncovered. Its transitions are tested in the order they were added. If
///    none holds, it gets `update`, and they are tested again.
/// 4. A state that leaves has its fibers unwound, and then gets `exit`.
/// 5. The transition's target gets `enter`, and its first `update` next time.
///    So an update makes at most one transition.
///
/// A state cannot be on the stack twice. A request for that, or for a key that
/// has no state, goes to the error handler and changes nothing.
pub struct StateMachine<W, K> {
    states: Vec<Definition<W, K>>,
    control: Control<K>,
    /// How many visits there have been, in all runs.
    visits: u64,
}

impl<W: 'static, K: StateKey> StateMachine<W, K> {
    /// A machine with no states yet, and a push of `first` in its queue.
    pub fn new(first: K) -> Self {
        let control = Control::new();
        control.push(first);
        Self { states: Vec::new(), control, visits: 0 }
    }

    /// Adds a state made of closures.
    ///
    /// # Panics
    ///
    /// If `key` has a state already.
    #[track_caller]
    pub fn state(&mut self, key: K) -> StateBuilder<'_, W, K> {
        match self.define(key, Behaviour::empty()) {
            Behaviour::Closures(closures) => StateBuilder(closures),
            Behaviour::Typed(_) => unreachable!("it was defined as closures"),
        }
    }

    /// Adds a state that implements [`State`].
    ///
    /// # Panics
    ///
    /// If `key` has a state already.
    #[track_caller]
    pub fn add(&mut self, key: K, state: impl State<W, K> + 'static) {
        self.define(key, Behaviour::Typed(Box::new(state)));
    }

    /// Begins a transition out of `key`. Of those that hold together, the first
    /// added wins.
    ///
    /// # Panics
    ///
    /// If `key` has no state yet.
    #[track_caller]
    pub fn from(&mut self, key: K) -> TransitionFrom<'_, W, K> {
        TransitionFrom::new(&mut self.states, key)
    }

    /// A way to steer the machine and to read its stack while it runs.
    pub fn control(&self) -> Control<K> {
        self.control.clone()
    }

    /// Updates the machine now and then once a frame, until its last state has
    /// left. It updates in the phase that is running: spawn the fiber there.
    ///
    /// To nest a machine, run it in a state's body. Run again, it waits for a
    /// [`push`](Control::push), so `loop { machine.run(cx) }` never ends.
    ///
    /// # Cancellation
    ///
    /// The states exit from the top down, as by [`force_stop`](Control::force_stop).
    /// If the scheduler is dropped, there is no world and no hook runs.
    #[track_caller]
    pub fn run(&mut self, cx: &mut Cx<'_, W>) {
        let phase = cx.phase();
        let mut running = Running::new(cx, &mut self.states, &self.control, &mut self.visits);
        while running.update().is_continue() {
            // Unlike `next_frame`, this is a real frame in a skipped region too.
            running.cx.wait_phase(phase);
        }
    }

    #[track_caller]
    fn define(&mut self, key: K, behaviour: Behaviour<W, K>) -> &mut Behaviour<W, K> {
        assert!(
            position(&self.states, key).is_err(),
            "cannot add state {key:?}: the machine has one already; give each state its own key"
        );
        &mut self.states.push_mut(Definition::new(key, behaviour)).behaviour
    }
}

impl<W, K: StateKey> fmt::Debug for StateMachine<W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateMachine").field("stack", &self.control.stack()).finish()
    }
}
