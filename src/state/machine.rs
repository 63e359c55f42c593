//! A machine as its user builds and starts it.

use std::fmt;

use super::StateKey;
use super::closures::{Behaviour, StateBuilder};
use super::control::Control;
use super::hooks::State;
use super::requests::Requester;
use super::running::Running;
use super::stack::Stack;
use super::transitions::TransitionFrom;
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
///    uncovered. Then come the transitions [from any state](Self::from_any), a request
///    to leave, and its own transitions in the order they were added.
/// 4. If one holds, the state that leaves has its fibers unwound, and then gets `exit`. Then the
///    new stack gets the hooks of 2 and 3, in that order, that it has not had in this frame.
/// 5. The top state gets `update`. So in every frame, one state has it.
/// 6. If there has been no transition, they are tested again. So a frame has one at most, apart
///    from those made [on the spot](crate::Visit::switch_to).
///
/// If a body ends or asks to leave after the update, the machine makes that transition
/// later in the same phase. So it comes in the same frame, unless the body has moved on to a later
/// phase.
///
/// A state cannot be on the stack twice. A request for that, or for a key that
/// has no state, goes to the error handler and changes nothing.
pub struct StateMachine<W, K> {
    stack: Stack<W, K>,
    first: K,
}

impl<W: 'static, K: StateKey> StateMachine<W, K> {
    /// A machine with no states yet, and a push of `first` in its queue.
    pub fn new(first: K) -> Self {
        let machine = Self { stack: Stack::new(), first };
        machine.control().push(first);
        machine
    }

    /// Adds a state made of closures.
    ///
    /// # Panics
    ///
    /// If `key` has a state already.
    #[track_caller]
    pub fn state(&mut self, key: K) -> StateBuilder<'_, W, K> {
        match self.stack.define(key, Behaviour::empty()) {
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
        self.stack.define(key, Behaviour::Typed(Some(Box::new(state))));
    }

    /// Begins a transition out of `key`. Of those that hold together, the first
    /// added wins.
    ///
    /// # Panics
    ///
    /// If `key` has no state yet.
    #[track_caller]
    pub fn from(&mut self, key: K) -> TransitionFrom<'_, W, K> {
        self.stack.transition_from(Some(key))
    }

    /// Begins a transition out of whichever state is on top, as death is. It outranks every
    /// other transition and every request to leave, and its event is kept until the machine
    /// can act on it. It does nothing while its target is on the stack.
    pub fn from_any(&mut self) -> TransitionFrom<'_, W, K> {
        self.stack.transition_from(None)
    }

    /// A way to steer the machine and to read its stack while it runs.
    pub fn control(&self) -> Control<K> {
        Control::new(self.stack.shared().clone(), Requester::Anyone)
    }

    /// Its states and transitions as a [Mermaid](https://mermaid.js.org) diagram. Print it.
    ///
    /// A transition is shown by the name of its condition or its event, or else by its line. A move
    /// that code asks for through a [`Control`] is not known in advance, and is not shown.
    ///
    /// ```
    /// # use sinew::{Emitter, StateMachine};
    /// # #[derive(Clone, Copy, Debug, PartialEq)] enum Door { Shut, Open }
    /// let knock: Emitter = Emitter::named("knock");
    /// let mut door = StateMachine::<(), _>::new(Door::Shut);
    /// door.state(Door::Shut);
    /// door.state(Door::Open);
    /// door.from(Door::Shut).on(&knock).go_to(Door::Open);
    ///
    /// let expected = r#"stateDiagram-v2
    ///     state "Shut" as s0
    ///     state "Open" as s1
    ///     [*] --> s0
    ///     s0 --> s1: on knock
    /// "#;
    /// assert_eq!(door.diagram().to_string(), expected);
    /// ```
    pub fn diagram(&self) -> impl fmt::Display {
        fmt::from_fn(|f| super::diagram::write(f, &self.stack, self.first))
    }

    /// Updates the machine now and then once a frame, until its last state has
    /// left. It updates in the phase that is running, which is also the home of its states'
    /// fibers: spawn the fiber there.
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
        Running::new(cx, &mut self.stack).run();
    }
}

impl<W: 'static, K: StateKey> fmt::Debug for StateMachine<W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateMachine").field("stack", &self.stack.keys()).finish()
    }
}
