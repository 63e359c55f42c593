//! Fibers, and the actions that only mark and queue them.

use std::collections::{BTreeSet, VecDeque};

use super::Code;
use super::clocks::{Deadline, Group};
use super::firings::Thread;
use super::queues::Listed;
use crate::coverage::Case;
use crate::program::{Action, FLAGS, GROUPS, Phase, Place};
use crate::trace::{Event, FiberId, Outcome, Serial, Trace};

#[derive(Default)]
pub struct State {
    pub trace: Trace,
    pub reached: BTreeSet<Case>,
    pub has_world: bool,
    pub flags: [bool; FLAGS],
    pub groups: Vec<Group>,
    /// The phase that is running.
    pub phase: Option<Phase>,
    /// The game time that no fixed step has covered yet.
    pub unstepped: f64,
    /// The real time since the last step.
    pub stepless: f64,
    /// Whether this frame took real time and no game time.
    pub is_frozen: bool,
    /// How many timers have rung.
    pub rings: usize,
    /// The group of each pause, oldest first.
    pub pauses: VecDeque<usize>,
    pub fibers: Vec<Fiber>,
    /// The fibers that have handles: all but arms.
    pub spawned: Vec<FiberId>,
    /// The queues of all phases, as one.
    pub ready: Vec<Listed>,
    pub next_frame: Vec<Listed>,
    /// Those whose turn came while they were paused.
    pub held: Vec<Listed>,
    /// Those to unwind, with their descendants.
    pub marked: VecDeque<FiberId>,
    /// Every wait in progress, in the order in which they began.
    pub waits: Vec<(FiberId, Awaited)>,
    pub unheard: Vec<super::firings::Unheard>,
    /// Every open scope, in the order in which they opened.
    pub scopes: Vec<Scope>,
    pub visits: Vec<super::machine::Visit>,
    /// Panics for the error handler, unless they are received first.
    pub failures: Vec<(FiberId, Serial)>,
    /// What other threads have sent, oldest first.
    pub mail: Vec<super::mail::Letter>,
    pub scopes_opened: usize,
    /// How many deadlines have been set.
    pub deadlines: usize,
    /// The tasks that are not finished, by their numbers.
    pub tasks: std::ops::Range<usize>,
    /// How often each emitter has fired.
    pub firings: [usize; crate::program::EMITTERS],
}

pub struct Fiber {
    pub group: usize,
    pub relation: Relation,
    /// `None` while it runs, and once it has ended.
    pub code: Option<Code>,
    pub outcome: Option<Outcome>,
    pub is_marked: bool,
    pub waits_ended: usize,
    /// Whether it is in a wait for nothing but frames, time or a phase.
    pub waits_for_time: bool,
    pub home: Phase,
    /// The arm that watches for the selector whose behaviour it is part of.
    pub lookout: Option<FiberId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Free,
    /// A state's body, which is no child of its machine.
    Heir,
    BranchOf(FiberId),
    ArmOf(FiberId),
}

impl Relation {
    fn parent(self) -> Option<FiberId> {
        match self {
            Self::Free | Self::Heir => None,
            Self::BranchOf(parent) | Self::ArmOf(parent) => Some(parent),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    Deadline(Deadline),
    /// A firing of this emitter, which turns a scope's into `Heard`.
    Firing(usize),
    Heard,
    /// A scope's firing that the scheduler has yet to hear of.
    Sent,
    /// This task, which turns it into `Finished`.
    Task(usize),
    Finished(Option<Serial>),
    End(FiberId),
    /// A firing of this emitter, which freezes this group.
    Interrupt(usize, usize),
}

/// The body of a `timeout` or a `cancel_on`, or all of an `interruptible`.
#[derive(Clone, Copy)]
pub struct Scope {
    pub number: usize,
    pub fiber: FiberId,
    /// The fibers from this one on were born inside it.
    pub first_child: FiberId,
    pub until: Awaited,
}

/// Families.
impl State {
    pub fn new(trace: Trace) -> Self {
        Self { trace, has_world: true, groups: GROUPS.map(Group::new).into(), ..Self::default() }
    }

    pub fn add_fiber(
        &mut self,
        place: Place,
        maker: Option<FiberId>,
        relation: Relation,
    ) -> FiberId {
        let group = place.group.unwrap_or(match (maker, relation) {
            (None, _) => 0,
            (Some(maker), Relation::Free) => self.visible_group(maker),
            (Some(maker), _) => self.fibers[maker].group,
        });
        let home = place.phase.or(maker.map(|id| self.fibers[id].home)).unwrap_or(Phase::Update);
        let lookout =
            maker.filter(|_| relation != Relation::Free).and_then(|id| self.fibers[id].lookout);
        self.fibers.push(Fiber {
            group,
            relation,
            code: None,
            outcome: None,
            is_marked: false,
            waits_ended: 0,
            waits_for_time: false,
            home,
            lookout,
        });
        self.fibers.len() - 1
    }

    /// The caller of an arm that has ended need not wait for a step, if none come.
    pub fn follow_without_steps(&mut self, arm: FiberId) {
        if let Relation::ArmOf(caller) = self.fibers[arm].relation
            && (self.phase, self.fibers[caller].home) == (Some(Phase::Update), Phase::Fixed)
            && !self.fibers[caller].waits_for_time
        {
            self.bring_to_update(caller);
        }
    }

    pub fn is_cancelled_at_birth(&self, id: FiberId) -> bool {
        let Fiber { group, relation, .. } = self.fibers[id];
        self.is_cancelled(group) || relation.parent().is_some_and(|parent| self.must_stop(parent))
    }

    /// Whether the fiber is marked, or is inside a `cancel_on` that has fired.
    pub fn must_stop(&self, id: FiberId) -> bool {
        let heard = |scope: &Scope| scope.fiber == id && scope.until == Awaited::Heard;
        self.fibers[id].is_marked || self.scopes.iter().any(heard)
    }

    pub fn alive(&self) -> impl Iterator<Item = FiberId> {
        (0..self.fibers.len()).filter(|&id| self.fibers[id].outcome.is_none())
    }

    /// Oldest first, which is by choice the order in which they unwind.
    pub fn children(&self, id: FiberId) -> Vec<FiberId> {
        self.alive().filter(|&child| self.fibers[child].relation.parent() == Some(id)).collect()
    }

    pub fn arms(&self, id: FiberId) -> Vec<FiberId> {
        self.alive().filter(|&child| self.fibers[child].relation == Relation::ArmOf(id)).collect()
    }

    pub fn arms_from(&self, id: FiberId, first: FiberId) -> Vec<FiberId> {
        self.arms(id).into_iter().filter(|&arm| arm >= first).collect()
    }

    /// The fiber that an arm belongs to, through any depth of arms.
    pub fn owner(&self, id: FiberId) -> FiberId {
        match self.fibers[id].relation {
            Relation::ArmOf(parent) => self.owner(parent),
            _ => id,
        }
    }

    /// A fiber's arms in listed order, each after its own, and then the fiber.
    pub fn listed_order(&self, id: FiberId) -> Vec<FiberId> {
        self.arms(id).into_iter().flat_map(|arm| self.listed_order(arm)).chain([id]).collect()
    }
}

/// Endings.
impl State {
    pub fn finish(&mut self, id: FiberId, outcome: Outcome) {
        self.fibers[id].outcome = Some(outcome);
        self.end_hearing(id);
        if let Outcome::Panicked(panic) = outcome {
            self.failures.push((id, panic));
        }
        for (waiter, awaited) in self.waits.clone() {
            if awaited == Awaited::End(id) {
                self.wake(waiter);
            }
        }
    }

    pub fn report_failures(&mut self) {
        for (id, panic) in std::mem::take(&mut self.failures) {
            self.reach(Case::PanicReported);
            self.trace.log(Event::Reported(self.owner(id), panic));
        }
    }
}

/// Actions.
impl State {
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Fire(emitter) => self.fire(emitter),
            Action::FireElsewhere(emitter) => self.fire_elsewhere(emitter),
            Action::Toggle(flag) => self.flags[flag] ^= true,
            Action::Complete(has_value) => self.complete(has_value),
            Action::Cancel(target) => {
                target.among(&self.spawned).copied().into_iter().for_each(|id| self.mark(id));
            }
            Action::CancelGroup(group) => self.cancel_group(group),
            Action::Pause(group) => self.pauses.push_back(group),
            Action::Release => {
                self.pauses.pop_front();
                self.release_held();
            }
            Action::Skip => {}
            Action::Scale(group, scale) => self.set_scale(group, scale),
        }
    }

    fn complete(&mut self, has_value: bool) {
        let Some(task) = self.tasks.next() else { return };
        let value = has_value.then(|| self.trace.serial());
        if let Some(wait) = self.waits.iter_mut().find(|wait| wait.1 == Awaited::Task(task)) {
            wait.1 = Awaited::Finished(value);
            let id = wait.0;
            self.wake(id);
        }
    }

    /// Waiters come first. A `cancel_on` is a listener, and those come after.
    fn fire(&mut self, emitter: usize) {
        self.firings[emitter] += 1;
        for waiter in self.log_firing(emitter, Thread::Own) {
            self.wake(waiter);
        }
        for scope in self.listeners(emitter) {
            self.take_in_mail_for(scope);
            self.fire_scope(scope);
        }
    }

    pub fn open_scope(&mut self, fiber: FiberId, first_child: FiberId, until: Awaited) {
        self.scopes_opened += 1;
        self.scopes.push(Scope { number: self.scopes_opened, fiber, first_child, until });
    }

    /// The numbers of the scopes that a firing is for. A `cancel_on` hears only one.
    pub fn listeners(&mut self, emitter: usize) -> Vec<usize> {
        let hears = |scope: &mut Scope| match scope.until {
            Awaited::Firing(on) if on == emitter => {
                scope.until = Awaited::Sent;
                Some(scope.number)
            }
            Awaited::Interrupt(on, _) if on == emitter => Some(scope.number),
            _ => None,
        };
        self.scopes.iter_mut().filter_map(hears).collect()
    }

    pub fn fire_scope(&mut self, number: usize) {
        let Some(scope) = self.scopes.iter_mut().find(|scope| scope.number == number) else {
            return;
        };
        let Scope { fiber, first_child, until, .. } = *scope;
        if let Awaited::Interrupt(_, group) = until {
            self.groups[group].interrupts += 1;
            let is_a_state = |id| self.visits.iter().any(|visit| visit.body == id);
            let freezes_a_state = self.members(group).into_iter().any(is_a_state);
            self.reach_if(
                first_child != usize::MAX && freezes_a_state,
                Case::StateFrozenByInterrupt,
            );
            if self.waits.contains(&(fiber, until)) {
                self.wake(fiber);
            }
        } else {
            scope.until = Awaited::Heard;
            let inside = self.children(fiber).into_iter().filter(|&id| id >= first_child);
            inside.for_each(|child| self.mark(child));
            self.wake(fiber);
        }
    }

    pub fn mark(&mut self, id: FiberId) {
        let fiber = &self.fibers[id];
        if fiber.outcome.is_none() && !fiber.is_marked {
            self.reach_if(self.is_paused(fiber.group), Case::CancelledWhilePaused);
            self.marked.push_back(id);
            self.mark_family(id);
        }
    }

    fn mark_family(&mut self, id: FiberId) {
        self.fibers[id].is_marked = true;
        self.children(id).into_iter().for_each(|child| self.mark_family(child));
    }

    pub fn cancel_group(&mut self, group: usize) {
        // The root stays usable.
        self.groups[group].is_cancelled = group != 0;
        self.members(group).into_iter().for_each(|id| self.mark(id));
    }
}

/// Coverage.
impl State {
    pub fn reach(&mut self, case: Case) {
        self.reached.insert(case);
    }

    pub fn reach_if(&mut self, condition: bool, case: Case) {
        self.reached.extend(condition.then_some(case));
    }
}
