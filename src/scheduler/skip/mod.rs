//! Skipping: the fibers of a region move to a timeline of their own, whose frames
//! are imagined.
//!
//! The timeline has every phase, step and clock that the real one has, and the same
//! run loop serves it. So a skipped scene does what a watched one would, in the same
//! order. The only difference is that the timeline may run ahead.
//!
//! ```text
//!  real frames      1   2   3                           4   5
//!                           │ the skip fires            │ the region has ended
//!  imagined frames          3  4  5 ... 120 ... 299  300
//!                           └── all within real frame 3 ──┘
//! ```
//!
//! This file says which fibers are on which timeline. [`Skip`] says how far a
//! timeline may go.

mod burst;
mod cursor;
mod pacing;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) use cursor::Position;
pub(super) use pacing::Skip;

use super::ids::SkipId;
use super::record::{Cause, Fiber, LastTurn, Mode, Placement, Reason, Region, Status};
use super::schedule::Schedule;

#[derive(Default)]
pub(super) struct Skips {
    /// Oldest first.
    all: RefCell<BTreeMap<SkipId, Rc<Skip>>>,
    /// How far the real frame has come.
    real_position: Cell<Position>,
}

impl Skips {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.borrow().is_empty()
    }

    /// The next one, in a walk during which skips may begin and end.
    pub fn after(&self, previous: Option<&Skip>) -> Option<Rc<Skip>> {
        let first = previous.map_or(SkipId::default(), |skip| skip.id().next());
        self.all.borrow().range(first..).next().map(|(_, skip)| skip.clone())
    }

    pub fn len(&self) -> usize {
        self.all.borrow().len()
    }

    pub fn timers(&self) -> usize {
        self.all.borrow().values().map(|skip| skip.timeline().timers()).sum()
    }

    #[inline]
    pub fn set_real_position(&self, position: Position) {
        self.real_position.set(position);
    }

    fn get(&self, id: SkipId) -> Rc<Skip> {
        self.all.borrow()[&id].clone()
    }

    /// Notes that a fiber has had a turn. `was_resumed` is false for a call of its callback.
    #[inline]
    pub fn note_turn(&self, fiber: &Fiber, was_resumed: bool, schedule: &Schedule) {
        if let Some(id) = schedule.timing.placement(fiber).skip() {
            self.get(id).note_turn(fiber, was_resumed);
        }
    }

    /// Begins to skip a region. Those that are skipped together share a timeline.
    pub fn begin(&self, region: &Region, schedule: &Schedule) {
        if matches!(region.mode(), Mode::Skipped(_)) {
            return;
        }
        let newest = self.all.borrow().values().next_back().cloned();
        let skip = match region.placement().skip() {
            Some(around) => self.get(around),
            None => newest.filter(|skip| skip.is_new(schedule)).unwrap_or_else(|| {
                let id = SkipId::new(schedule.sequence.next());
                let skip = Rc::new(Skip::new(id, self.real_position.get(), schedule));
                self.all.borrow_mut().insert(id, skip.clone());
                skip
            }),
        };
        skip.add_owner(region);
        self.set_mode(region, Mode::Skipped(skip.id()), schedule);
    }

    /// Lets a region go on as the one around it does.
    pub fn end(&self, region: &Region, schedule: &Schedule) {
        let mode = region.mode();
        self.set_mode(region, Mode::Inherit, schedule);
        if let Mode::Skipped(id) = mode
            && !self.get(id).remove_owner(region)
        {
            self.all.borrow_mut().remove(&id);
        }
    }

    /// Changes a region's mode, and moves the fibers whose placement that changes.
    pub fn set_mode(&self, region: &Region, mode: Mode, schedule: &Schedule) {
        let revision = schedule.sequence.next();
        if !region.set_mode(mode, revision) {
            return;
        }
        let (mut moves, mut to_wake) = (Vec::new(), Vec::new());
        let mut place = |fiber: &Fiber| {
            let inside = fiber.extras().skip.region().expect("it is in the region");
            let placement = inside.revise(revision);
            if placement != schedule.timing.placement(fiber) {
                let skip = placement.skip().map(|id| self.get(id));
                let turn = skip.as_ref().map_or(LastTurn::default(), |skip| skip.turn_of(fiber));
                fiber.extras().skip.set_last_turn(turn);
                moves.push((fiber.clone(), placement, skip.map(|skip| skip.timeline().clone())));
                to_wake.extend(notices_move(fiber, placement).then(|| fiber.clone()));
            }
            true
        };
        let fibers = &schedule.fibers;
        let owner = fibers.find(region.owner()).expect("the region is open");
        let guests = region.guests().into_iter().filter_map(|key| fibers.find(key));
        for top in fibers.children_since(&owner, region.opened()).chain(guests) {
            fibers.walk(&top, &mut place);
        }
        place(&owner);
        schedule.move_to_timelines(moves);
        for fiber in to_wake {
            schedule.timing.clear_alarms(&fiber);
            schedule.wake(&fiber, Cause::Wake);
        }
    }
}

fn notices_move(fiber: &Fiber, to: Placement) -> bool {
    match fiber.reason() {
        Reason::Wait => matches!(to, Placement::Skipped(_)) && fiber.extras().wait.awaits_skip(),
        // It was to jump to its end.
        Reason::Tween => fiber.status.get() == Status::Parked,
        _ => false,
    }
}
