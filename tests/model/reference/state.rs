//! Fibers and queues, and everything that only marks and queues.

use std::collections::{BTreeSet, VecDeque};

use super::Code;
use super::clocks::{Deadline, Group};
use crate::coverage::Case;
use crate::program::{Action, FLAGS, GROUPS};
use crate::trace::{Event, FiberId, Outcome, Serial, Trace};

#[derive(Default)]
pub struct State {
    pub trace: Trace,
    pub reached: BTreeSet<Case>,
    pub has_world: bool,
    pub flags: [bool; FLAGS],
    pub groups: [Group; GROUPS.len()],
    /// The group of each pause, oldest first.
    pub pauses: VecDeque<usize>,
    pub fibers: Vec<Fiber>,
    /// The fibers that have handles: all but arms.
    pub spawned: Vec<FiberId>,
    pub ready: VecDeque<FiberId>,
    pub next_frame: Vec<FiberId>,
    /// Those whose turn came while they were paused.
    pub held: Vec<FiberId>,
    /// Those to unwind, with their descendants.
    pub marked: VecDeque<FiberId>,
    /// Every wait in progress, in the order in which they began.
    pub waits: Vec<(FiberId, Awaited)>,
    /// Every open scope, in the order in which they opened.
    pub scopes: Vec<Scope>,
    /// Panics for the error handler, unless they are received first.
    pub failures: Vec<(FiberId, Serial)>,
    /// How many deadlines have been set.
    pub deadlines: usize,
}

pub struct Fiber {
    pub group: usize,
    pub kin: Kin,
    /// `None` while it runs, and once it has ended.
    pub code: Option<Code>,
    pub outcome: Option<Outcome>,
    pub is_marked: bool,
    /// Whether it is queued or held for a one-frame wait, not for a wake-up.
    pub wants_frame: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kin {
    Free,
    BranchOf(FiberId),
    ArmOf(FiberId),
}

impl Kin {
    fn parent(self) -> Option<FiberId> {
        match self {
            Self::Free => None,
            Self::BranchOf(parent) | Self::ArmOf(parent) => Some(parent),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    Deadline(Deadline),
    /// A firing of this emitter, which turns it into `Heard`.
    Firing(usize),
    Heard(Serial),
    End(FiberId),
}

/// The body of a `timeout` or a `cancel_on`.
#[derive(Clone, Copy)]
pub struct Scope {
    pub fiber: FiberId,
    /// The fibers from this one on were born inside it.
    pub first_child: FiberId,
    pub until: Awaited,
}

/// Families.
impl State {
    pub fn new(trace: Trace) -> Self {
        Self { trace, has_world: true, ..Self::default() }
    }

    pub fn add_fiber(&mut self, group: usize, kin: Kin) -> FiberId {
        let (is_marked, wants_frame) = (false, false);
        self.fibers.push(Fiber { group, kin, code: None, outcome: None, is_marked, wants_frame });
        self.fibers.len() - 1
    }

    pub fn is_cancelled_at_birth(&self, id: FiberId) -> bool {
        let Fiber { group, kin, .. } = self.fibers[id];
        self.is_cancelled(group) || kin.parent().is_some_and(|parent| self.must_stop(parent))
    }

    /// Whether the fiber is marked, or is inside a `cancel_on` that has fired.
    pub fn must_stop(&self, id: FiberId) -> bool {
        let heard = |scope: &Scope| scope.fiber == id && matches!(scope.until, Awaited::Heard(_));
        self.fibers[id].is_marked || self.scopes.iter().any(heard)
    }

    pub fn alive(&self) -> impl Iterator<Item = FiberId> {
        (0..self.fibers.len()).filter(|&id| self.fibers[id].outcome.is_none())
    }

    /// Oldest first, which is by choice the order in which they unwind.
    pub fn children(&self, id: FiberId) -> Vec<FiberId> {
        self.alive().filter(|&child| self.fibers[child].kin.parent() == Some(id)).collect()
    }

    pub fn arms(&self, id: FiberId) -> Vec<FiberId> {
        self.alive().filter(|&child| self.fibers[child].kin == Kin::ArmOf(id)).collect()
    }

    /// The fiber that an arm belongs to, through any depth of arms.
    pub fn owner(&self, id: FiberId) -> FiberId {
        match self.fibers[id].kin {
            Kin::ArmOf(parent) => self.owner(parent),
            _ => id,
        }
    }

    /// A fiber's arms in listed order, each after its own, and then the fiber.
    fn listed_order(&self, id: FiberId) -> Vec<FiberId> {
        self.arms(id).into_iter().flat_map(|arm| self.listed_order(arm)).chain([id]).collect()
    }
}

/// Queues.
impl State {
    /// Queues a suspended fiber. One that is queued already keeps its place.
    pub fn wake(&mut self, id: FiberId) {
        if self.fibers[id].code.is_none() || self.ready.contains(&id) {
            return;
        }
        self.fibers[id].wants_frame = false;
        self.next_frame.retain(|&other| other != id);
        if !self.held.contains(&id) {
            self.ready.push_back(id);
        }
    }

    pub fn wake_next_frame(&mut self, id: FiberId) {
        self.fibers[id].wants_frame = true;
        self.next_frame.push(id);
    }

    pub fn next_turn(&mut self) -> Option<FiberId> {
        loop {
            let head = self.ready.pop_front()?;
            if self.is_paused(self.fibers[head].group) {
                // If its group's clock counted this frame, then its wait is over.
                self.fibers[head].wants_frame &= !self.groups[self.fibers[head].group].had_frame();
                self.held.push(head);
                continue;
            }
            let mut earlier = self.listed_order(self.owner(head));
            earlier.truncate(earlier.iter().position(|&id| id == head).unwrap());
            earlier.retain(|id| self.ready.contains(id));
            if earlier.is_empty() {
                return Some(head);
            }
            self.reach(Case::EarlierArmWentFirst);
            let rest = self.ready.iter().filter(|id| !earlier.contains(id));
            self.ready = earlier.iter().chain([&head]).chain(rest).copied().collect();
        }
    }

    /// Requeues the held fibers that are no longer paused. By choice they go last,
    /// and a one-frame wait begins again.
    fn release_held(&mut self) {
        for id in std::mem::take(&mut self.held) {
            if self.is_paused(self.fibers[id].group) {
                self.held.push(id);
            } else if self.fibers[id].wants_frame {
                self.reach(Case::FrameHeldByPause);
                self.next_frame.push(id);
            } else {
                self.reach(Case::WakeUpHeldByPause);
                self.ready.push_back(id);
            }
        }
    }

    pub fn start_running(&mut self, id: FiberId) -> Code {
        self.ready.retain(|&other| other != id);
        self.next_frame.retain(|&other| other != id);
        self.held.retain(|&other| other != id);
        self.fibers[id].code.take().unwrap()
    }

    pub fn finish(&mut self, id: FiberId, outcome: Outcome) {
        self.fibers[id].outcome = Some(outcome);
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
            Action::Toggle(flag) => self.flags[flag] ^= true,
            Action::Cancel(target) => {
                target.among(&self.spawned).copied().into_iter().for_each(|id| self.mark(id));
            }
            Action::CancelGroup(group) => self.cancel_group(group),
            Action::Pause(group) => self.pauses.push_back(group),
            Action::Release => {
                self.pauses.pop_front();
                self.release_held();
            }
            Action::Scale(group, scale) => self.set_scale(group, scale),
        }
    }

    /// Waiters come first. A `cancel_on` is a listener, and those come after.
    fn fire(&mut self, emitter: usize) {
        let (firing, heard) = (Awaited::Firing(emitter), Awaited::Heard(self.trace.serial()));
        for position in 0..self.waits.len() {
            let (id, awaited) = self.waits[position];
            if awaited == firing {
                self.waits[position].1 = heard;
                self.wake(id);
            }
        }
        for position in 0..self.scopes.len() {
            let Scope { fiber, first_child, until } = self.scopes[position];
            if until == firing {
                self.scopes[position].until = heard;
                let inside = self.children(fiber).into_iter().filter(|&id| id >= first_child);
                inside.for_each(|child| self.mark(child));
                self.wake(fiber);
            }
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
