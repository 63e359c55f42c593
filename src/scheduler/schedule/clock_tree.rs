//! All the local clocks, each inside the one whose rate it inherits.
//!
//! Most groups share the clocks of the group around them. A fiber on another timeline than
//! the real one runs on a *copy* of its group's clocks there.
//!
//! ```text
//!  root ─┬─ enemies (scale 0.5) ─┬─ one orc (paused)
//!        │                       └─ a copy
//!        └─ a copy
//! ```

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::local_clocks::{Alarm, LocalClocks, Rate, Setting};
use super::queue::Entry;
use super::timeline::{Hand, Timeline};
use crate::collections::{Slab, Tree};
use crate::scheduler::ids::ClocksId;
use crate::time::{Clock, Timer};

struct Node {
    clocks: LocalClocks,
    own_rate: Cell<Rate>,
    /// For a copy, how many fibers run on it. Zero for any other.
    users: Cell<usize>,
}

/// The clocks that were read last. Fibers that run in a row mostly share theirs.
#[derive(Default)]
pub(super) struct Readings {
    of: Cell<Option<ClocksId>>,
    now: [Cell<u64>; 5],
    /// Of game time, and of fixed time.
    delta: [Cell<f32>; 2],
}

impl Readings {
    #[inline]
    pub fn now(&self, clock: Clock) -> u64 {
        self.now[clock as usize].get()
    }

    #[inline]
    pub fn delta(&self, clock: Clock) -> f32 {
        self.delta[usize::from(clock == Clock::Fixed)].get()
    }
}

pub(super) struct ClockTree {
    nodes: RefCell<Slab<ClocksId, Box<Node>>>,
    /// By their original, and the id of their timeline.
    copies: RefCell<BTreeMap<(ClocksId, u64), ClocksId>>,
    readings: Readings,
    due_checks: RefCell<Vec<Timer<Hand>>>,
    /// Kept for its memory.
    spare_held: RefCell<Vec<(u64, Entry)>>,
}

/// Reading.
impl ClockTree {
    pub fn new(real: Rc<Timeline>) -> Self {
        let tree = Self {
            nodes: RefCell::default(),
            copies: RefCell::default(),
            readings: Readings::default(),
            due_checks: RefCell::default(),
            spare_held: RefCell::default(),
        };
        tree.insert(LocalClocks::root(real));
        tree
    }

    /// No clocks can be added or removed while this is held.
    #[inline]
    pub fn get(&self, id: ClocksId) -> Ref<'_, LocalClocks> {
        Ref::map(self.nodes.borrow(), |nodes| &nodes[id].clocks)
    }

    #[inline(always)]
    pub fn read(&self, id: ClocksId) -> &Readings {
        if self.readings.of.get() != Some(id) {
            self.take_readings(id);
        }
        &self.readings
    }

    #[inline(never)]
    fn take_readings(&self, id: ClocksId) {
        let clocks = self.get(id);
        self.readings.of.set(Some(id));
        for clock in Clock::ALL {
            self.readings.now[clock as usize].set(clocks.now(clock));
        }
        for (delta, clock) in self.readings.delta.iter().zip([Clock::Game, Clock::Fixed]) {
            delta.set(clocks.delta(clock) as f32);
        }
    }

    /// For when a timeline has moved.
    pub fn forget_readings(&self) {
        self.readings.of.set(None);
    }

    #[inline]
    pub fn has_copies(&self) -> bool {
        !self.copies.borrow().is_empty()
    }

    /// The group's own clocks: these, or the ones of which they are a copy.
    #[inline]
    pub fn original(&self, id: ClocksId) -> ClocksId {
        let node = &self.nodes.borrow()[id];
        node.clocks.tree.parent().filter(|_| node.users.get() > 0).unwrap_or(id)
    }

    /// How many timers are counting down on the other timelines.
    pub fn timers_on_copies(&self) -> usize {
        let copies = self.copies.borrow();
        let timers = |(&(_, timeline), &id)| (timeline, self.get(id).timeline().timers());
        copies.iter().map(timers).collect::<BTreeMap<u64, _>>().into_values().sum()
    }

    pub fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn own_rate(&self, id: ClocksId) -> Rate {
        self.nodes.borrow()[id].own_rate.get()
    }

    /// Adds the timers that the timeline's `clock` has brought due to `due`, in order.
    #[inline]
    pub fn expire(&self, timeline: &Timeline, clock: Clock, due: &mut Vec<Timer<Alarm>>) {
        let mut checks = self.due_checks.borrow_mut();
        timeline.take_due_checks(clock, &mut checks);
        for Timer { value: (id, local), .. } in checks.drain(..) {
            self.get(id).expire(local, due);
        }
        due.sort_unstable();
    }

    pub fn shrink(&self) {
        for node in self.nodes.borrow().values() {
            node.clocks.shrink();
        }
    }
}

/// The tree.
impl ClockTree {
    fn tree(&self, id: ClocksId) -> Ref<'_, Tree<ClocksId>> {
        Ref::map(self.get(id), |clocks| &clocks.tree)
    }

    fn insert(&self, clocks: LocalClocks) -> ClocksId {
        let node = Node { clocks, own_rate: Cell::default(), users: Cell::new(0) };
        self.nodes.borrow_mut().insert(Box::new(node))
    }

    /// Makes clocks inside `outer` that read the same, for now.
    pub fn add(&self, outer: ClocksId) -> ClocksId {
        let timeline = self.get(outer).timeline().clone();
        self.add_like(outer, outer, timeline)
    }

    fn add_like(&self, model: ClocksId, outer: ClocksId, timeline: Rc<Timeline>) -> ClocksId {
        let clocks = self.get(model).copy(self.nodes.borrow().next_id(), timeline);
        let id = self.insert(clocks);
        Tree::attach(id, outer, |id| self.tree(id));
        id
    }

    /// `outer` must run as the present outer clocks do.
    pub fn reparent(&self, id: ClocksId, outer: ClocksId) {
        self.tree(id).detach(|id| self.tree(id));
        Tree::attach(id, outer, |id| self.tree(id));
    }

    /// No fiber may run on them.
    pub fn remove(&self, id: ClocksId) {
        self.tree(id).detach(|id| self.tree(id));
        self.nodes.borrow_mut().remove(id);
        self.forget_readings();
    }

    /// The copy of `original` on `timeline`, with one more fiber on it. If that fiber comes `from`
    /// clocks that run just so, a new copy takes over their past.
    pub fn enter_copy(
        &self,
        from: ClocksId,
        original: ClocksId,
        timeline: &Rc<Timeline>,
    ) -> ClocksId {
        let mut copies = self.copies.borrow_mut();
        let add = || {
            let is_alike = Rc::ptr_eq(self.get(from).timeline(), timeline)
                && self.get(from).rate() == self.get(original).rate();
            let model = if is_alike { from } else { original };
            self.add_like(model, original, timeline.clone())
        };
        let id = *copies.entry((original, timeline.id())).or_insert_with(add);
        self.nodes.borrow()[id].users.update(|users| users + 1);
        timeline.count_fibers(1);
        id
    }

    /// Counts a fiber off these clocks, if they are a copy.
    pub fn leave(&self, id: ClocksId) {
        let original = self.original(id);
        if original == id {
            return;
        }
        self.get(id).timeline().count_fibers(-1);
        self.nodes.borrow()[id].users.update(|users| users - 1);
        if self.nodes.borrow()[id].users.get() == 0 {
            self.copies.borrow_mut().remove(&(original, self.get(id).timeline().id()));
            self.remove(id);
        }
    }

    /// Outer clocks come first.
    pub fn for_each(&self, mut visit: impl FnMut(&LocalClocks)) {
        let visit = |id| {
            visit(&self.get(id));
            true
        };
        Tree::walk(ClocksId::default(), |id| self.tree(id), visit);
    }

    pub fn put_back(&self, id: ClocksId, setting: Setting) {
        self.forget_readings();
        self.nodes.borrow()[id].own_rate.set(setting.own_rate);
        self.get(id).put_back(setting.rate, setting.paces);
    }

    /// Changes a rate and all that inherit it. Visits the fibers that a pause no
    /// longer holds, in the order in which they were held.
    pub fn set_rate(&self, top: ClocksId, own_rate: Rate, release: impl FnMut(Entry)) {
        self.forget_readings();
        self.nodes.borrow()[top].own_rate.set(own_rate);
        let mut held = self.spare_held.take();
        let inherit = |id| {
            let clocks = self.get(id);
            let outer = clocks.tree.parent().map(|outer| self.get(outer).rate());
            let rate = self.own_rate(id).inside(outer.unwrap_or_default());
            if rate == clocks.rate() {
                return false;
            }
            clocks.set_rate(rate);
            if !rate.is_paused {
                clocks.take_held(&mut held);
            }
            true
        };
        Tree::walk(top, |id| self.tree(id), inherit);
        held.sort_unstable_by_key(|&(since, _)| since);
        // A fiber that left its clocks and came back may be listed twice.
        held.drain(..).filter(|(_, it)| it.is_current()).map(|(_, it)| it).for_each(release);
        self.spare_held.replace(held);
    }
}
