//! A brain: behaviours in order of priority.

use std::cell::Cell;
use std::fmt;
use std::panic::Location;

use crate::label::Site;
use crate::names::{Function, Title};
use crate::scheduler::{Cx, FiberRef};
use crate::time::{Deadline, Nanos, Seconds, wait_length};
use crate::wait::items::Either;

type Behaviour<'a, W> = Box<dyn FnMut(&mut Cx<'_, W>) + 'a>;

/// When a behaviour runs.
struct Rule<'a, W> {
    condition: Box<dyn FnMut(&W) -> bool + 'a>,
    /// Whether the condition is asked only for the start.
    runs_to_its_end: bool,
    cooldown: Nanos,
    /// When its cooldown ends.
    ready: Option<Deadline>,
    function: Function,
    /// The line that added it, which tells closures apart.
    site: Site,
}

/// Runs the first behaviour whose condition holds, and lets a higher one take over at any time.
///
/// ```
/// # use sinew::{Cx, Selector};
/// # struct Deer { sees_wolf: bool, is_hungry: bool }
/// # fn run_to_cover(_: &mut Cx<Deer>) {}
/// # fn graze(_: &mut Cx<Deer>) {}
/// # fn wander(_: &mut Cx<Deer>) {}
/// fn brain(cx: &mut Cx<Deer>) {
///     Selector::<Deer>::new()
///         .start_when(|deer| deer.sees_wolf, run_to_cover) // All the way, in sight or not.
///         .when(|deer| deer.is_hungry, graze) // Only until it is fed.
///         .cooldown(30.0)
///         .otherwise(wander)
///         .run(cx)
/// }
/// ```
///
/// | Added with | It is unwound |
/// |---|---|
/// | [`when`](Self::when) | when its own condition stops holding, or a higher one holds |
/// | [`start_when`](Self::start_when) | only when a higher one holds |
///
/// The conditions are tested once a frame, in order, before the running behaviour has its turn, or
/// any branch or state of it. What they choose starts in that frame, whatever the cleanup of the
/// one before it does. When a behaviour returns, the choice is made again: at once, or in the next
/// frame if it took none.
#[must_use = "no behaviour runs until `run` is called"]
pub struct Selector<'a, W> {
    rules: Vec<Rule<'a, W>>,
    behaviours: Vec<Behaviour<'a, W>>,
}

impl<'a, W: 'static> Selector<'a, W> {
    /// A selector with no behaviours yet.
    pub fn new() -> Self {
        Self { rules: Vec::new(), behaviours: Vec::new() }
    }

    /// Adds a behaviour that runs only while `condition` holds, below those added before it.
    ///
    /// For one that makes its own condition false, as fleeing does, use
    /// [`start_when`](Self::start_when).
    #[track_caller]
    pub fn when(
        mut self,
        condition: impl FnMut(&W) -> bool + 'a,
        behaviour: impl FnMut(&mut Cx<'_, W>) + 'a,
    ) -> Self {
        self.rules.push(Rule {
            condition: Box::new(condition),
            runs_to_its_end: false,
            cooldown: 0,
            ready: None,
            function: Function::of(&behaviour),
            site: Location::caller(),
        });
        self.behaviours.push(Box::new(behaviour));
        self
    }

    /// Adds a behaviour that begins when `condition` holds, and then runs to its end unless a
    /// higher one takes over. See also [`when`](Self::when).
    #[track_caller]
    pub fn start_when(
        self,
        condition: impl FnMut(&W) -> bool + 'a,
        behaviour: impl FnMut(&mut Cx<'_, W>) + 'a,
    ) -> Self {
        self.when(condition, behaviour).change_last(|rule| rule.runs_to_its_end = true)
    }

    /// Adds a behaviour for when no condition holds. Without one, the fiber idles then.
    #[track_caller]
    pub fn otherwise(self, behaviour: impl FnMut(&mut Cx<'_, W>) + 'a) -> Self {
        self.when(|_| true, behaviour)
    }

    /// Keeps the behaviour that was added last from being chosen again for this much game time
    /// after it has ended, or has been unwound, however early. Its condition is not tested meanwhile.
    ///
    /// # Panics
    ///
    /// If no behaviour has been added, or `length` is NaN.
    #[track_caller]
    pub fn cooldown(self, length: impl Seconds) -> Self {
        let length = wait_length(length);
        self.change_last(|rule| rule.cooldown = length)
    }

    #[track_caller]
    fn change_last(mut self, change: impl FnOnce(&mut Rule<'a, W>)) -> Self {
        let rule = self.rules.last_mut();
        change(rule.expect("cannot give a cooldown to no behaviour; call `when` before it"));
        self
    }

    /// Runs until the fiber is cancelled, or a [`race`](Cx::race) or a timeout around it ends.
    #[track_caller]
    pub fn run(mut self, cx: &mut Cx<'_, W>) -> ! {
        let mut chooser = Chooser { rules: self.rules, fiber: cx.fiber() };
        let frame = |cx: &Cx<'_, W>| cx.fiber().now(cx.fiber().home().frame_clock());
        let mut successor = None;
        let mut last = None;
        loop {
            let chosen = match successor {
                Some(chosen) => chosen,
                None => chooser.idle(cx),
            };
            let Rule { function, site, .. } = chooser.rules[chosen];
            if last.replace(chosen) != Some(chosen) {
                let title = Title { function, ..Title::default() };
                cx.fiber().note_transition(|| Some(site), &format_args!("selects `{title}`"));
            }
            let began = frame(cx);
            let lookout = Cell::new(None);
            let watch = |cx: &mut Cx<'_, W>| {
                lookout.set(Some(cx.fiber().key()));
                chooser.watch(cx, chosen)
            };
            let behave = |cx: &mut Cx<'_, W>| {
                lookout.get().inspect(|&lookout| cx.fiber().set_lookout(lookout));
                self.behaviours[chosen](cx);
            };
            successor = match cx.race_as([Function(|| "conditions"), function], watch, behave) {
                Either::Left(Some(successor)) => Some(successor),
                Either::Left(None) => {
                    last = None;
                    cx.fiber().note_transition(|| None, &"selects nothing: no condition holds");
                    None
                }
                Either::Right(()) => None,
            };
            chooser.cool(chosen);
            if frame(cx) == began {
                cx.next_frame();
            }
        }
    }
}

/// A selector's rules, on the clock of the fiber that runs it.
struct Chooser<'a, 'fiber, W> {
    rules: Vec<Rule<'a, W>>,
    fiber: FiberRef<'fiber>,
}

impl<W> Chooser<'_, '_, W> {
    fn choose(&mut self, world: &W, running: Option<usize>) -> Option<usize> {
        let fiber = self.fiber;
        self.rules.iter_mut().enumerate().position(|(position, rule)| {
            rule.ready.take_if(|ready| fiber.now(ready.clock) >= ready.at);
            let goes_on = rule.runs_to_its_end && running == Some(position);
            goes_on || (rule.ready.is_none() && (rule.condition)(world))
        })
    }

    fn cool(&mut self, behaviour: usize) {
        let clock = self.fiber.home().time_clock();
        let rule = &mut self.rules[behaviour];
        let ready = || Deadline::after(clock, self.fiber.now(clock), rule.cooldown);
        rule.ready = (rule.cooldown > 0).then(ready);
    }

    /// Waits for a behaviour to be chosen.
    #[track_caller]
    fn idle(&mut self, cx: &mut Cx<'_, W>) -> usize {
        // A skip hurries a wait for a frame, and does not hurry a condition.
        while self.rules.iter().any(|rule| rule.ready.is_some()) {
            match self.choose(cx.peek(), None) {
                Some(chosen) => return chosen,
                None => cx.next_frame(),
            }
        }
        cx.look_each_frame(|world| self.choose(world, None))
    }

    /// Waits for the choice to change.
    fn watch(&mut self, cx: &mut Cx<'_, W>, running: usize) -> Option<usize> {
        cx.next_frame();
        let successor = cx.look_each_frame(|world| {
            Some(self.choose(world, Some(running))).filter(|&now| now != Some(running))
        });
        // So that the history says what the behaviour has lost to.
        successor.inspect(|&successor| cx.fiber().set_function(self.rules[successor].function))
    }
}

impl<W: 'static> Default for Selector<'_, W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> fmt::Debug for Selector<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selector").field("len", &self.behaviours.len()).finish()
    }
}
