//! The places that the fibers of a reload take over.
//!
//! A load orders scripts only among themselves. A reload leaves other fibers between them, so each
//! new fiber takes the very place of the old one whose turn it was given.
//!
//! | Order among | Is kept by |
//! |---|---|
//! | queued fibers | listing them all again |
//! | timers that tie, and fibers that a pause holds | the number at which the old fiber was listed |
//! | an emitter's waiters, and those of a script's end | sorting them as they stood |
//! | an emitter's listeners | the old inbox's id |
//! | scenes that are skipped | the old region's rank |

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Line, SortLine};
use crate::save::journal::{Holders, Subscribed};
use crate::scheduler::place::{NextTurn, Queued, Queues, View};
use crate::scheduler::{FiberKey, Kernel};
use crate::skip::RegionCopy;

/// Where each fiber stood in a line.
type Positions = BTreeMap<FiberKey, u64>;

pub(in crate::save) struct Succession {
    /// The number that ages are counted back from.
    now: u64,
    holders: Holders,
    queues: Queues,
    lines: RefCell<BTreeMap<Line, (Positions, SortLine)>>,
    heirs: RefCell<Vec<(NextTurn, FiberKey)>>,
}

impl Succession {
    /// For just after the save that `holders` are of.
    pub fn new(view: View<'_>, holders: Holders) -> Self {
        Self {
            now: view.last_number(),
            holders,
            queues: view.queues(),
            lines: RefCell::default(),
            heirs: RefCell::default(),
        }
    }

    pub fn region(&self, age: u64) -> Option<Rc<RegionCopy>> {
        self.holders.regions.get(&age).cloned()
    }

    pub fn inbox(&self, age: u64) -> Option<&Subscribed> {
        self.holders.inboxes.get(&age)
    }

    /// The old fibers must still be in the line.
    pub fn note_line(&self, kernel: &Kernel, line: Line, sort: SortLine) {
        self.lines.borrow_mut().entry(line).or_insert_with(|| {
            let mut positions = BTreeMap::new();
            sort(&mut |waker| {
                let position = positions.len() as u64;
                positions.extend(kernel.fiber_of(waker).map(|fiber| (fiber, position)));
                0
            });
            (positions, sort)
        });
    }

    pub fn note_heir(&self, turn: NextTurn, fiber: FiberKey) {
        self.heirs.borrow_mut().push((turn, fiber));
    }

    /// For before the gates open: has each new fiber's clocks read as the old one's did.
    pub fn give_times(&self, kernel: &Kernel) {
        for &(turn, heir) in self.heirs.borrow().iter() {
            if let Some((_, place)) = self.holders.fiber(turn) {
                kernel.with_fiber(heir, |heir| heir.take_readings_of(place));
            }
        }
    }

    /// For when every new fiber is in its wait.
    pub fn give_places(&self, view: View<'_>) {
        let kernel = view.kernel();
        let mut predecessors = BTreeMap::new();
        let mut queued = BTreeMap::new();
        for (turn, heir) in self.heirs.take() {
            match (turn.queued, self.holders.fiber(turn)) {
                (Queued::No, None) => {}
                (Queued::No, Some((old, place))) => {
                    kernel.with_fiber(heir, |heir| heir.rank_as_parked_since(place.listed_since));
                    predecessors.insert(heir, *old);
                }
                (Queued::Held { .. }, _) => {
                    kernel.with_fiber(heir, |heir| heir.rank_as_held_since(self.now - turn.age));
                }
                (_, old) => {
                    old.and_then(|old| kernel.with_fiber(heir, |it| it.take_readiness_of(&old.1)));
                    queued.insert(heir, self.now - turn.age);
                }
            }
        }
        view.put_in_order(&self.queues, &queued);

        for (positions, sort) in self.lines.take().into_values() {
            let position = |fiber| positions.get(predecessors.get(&fiber).unwrap_or(&fiber));
            sort(&mut |waker| kernel.fiber_of(waker).and_then(position).map_or(u64::MAX, |&it| it));
        }
    }
}
