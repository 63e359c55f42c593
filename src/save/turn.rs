//! How a fiber of a script gets from a load back into the game's frames.
//!
//! Replay happens during the load, and must do nothing. So a fiber that comes to anything
//! unfinished stops at a *gate*. Once every script has replayed, the gates open in the saved
//! order, and each fiber lists itself as it was listed.

use std::cell::Cell;
use std::panic::resume_unwind;

use super::roster::{Roster, Stage};
use crate::scheduler::place::{Listing, Place, suspend_as};
use crate::scheduler::{Cx, Reason};
use crate::time::Clock;

/// The payload of the unwind that ends the replay of an arm that lost its race.
pub(super) struct EndOfLoser;

/// What the fibers of one script share.
pub(super) struct Turns<'a> {
    pub roster: &'a Roster,
    /// The clocks at the load, if a part that a patch added kept it from a saved wait.
    loaded_at: Cell<Option<[u64; 5]>>,
}

impl<'a> Turns<'a> {
    pub fn new(roster: &'a Roster) -> Self {
        Self { roster, loaded_at: Cell::new(None) }
    }

    /// Returns in a tick, where things may happen.
    #[inline]
    #[track_caller]
    pub fn go_live<W>(&self, cx: &mut Cx<'_, W>, is_loser: bool) {
        if is_loser {
            resume_unwind(Box::new(EndOfLoser));
        }
        if self.roster.stage() != Stage::Playing {
            self.wait_for_first_frame(cx);
        }
    }

    #[cold]
    #[track_caller]
    fn wait_for_first_frame<W>(&self, cx: &mut Cx<'_, W>) {
        self.pass_gate(cx, None);
        self.loaded_at.set(Some(Clock::ALL.map(|clock| cx.fiber().now(clock))));
        cx.next_frame();
    }

    /// Returns when it is the fiber's turn to be placed. Says whether a load is under way.
    #[track_caller]
    pub fn pass_gate<W>(&self, cx: &mut Cx<'_, W>, place: Option<Place>) -> bool {
        if self.roster.stage() == Stage::Replaying {
            self.roster.add_gate(place, cx.fiber().key());
            suspend_as(&mut cx.current, Listing::Parked, Reason::Ever);
        }
        if let Some(place) = place {
            cx.fiber().settle_in(place);
        }
        self.roster.stage() != Stage::Playing
    }

    /// What `clock` read at the load, if this is the first frame after it, and else now.
    pub fn resumed_from<W>(&self, cx: &Cx<'_, W>, clock: Clock) -> u64 {
        let (fiber, frames) = (cx.fiber(), cx.fiber().home().frame_clock());
        let is_recent =
            |then: &[u64; 5]| fiber.now(frames).checked_sub(then[frames as usize]) == Some(1);
        self.loaded_at.get().filter(is_recent).map_or(fiber.now(clock), |then| then[clock as usize])
    }
}

/// For a fiber that is being placed, and looks at its wait once a frame: waits for its turn.
#[track_caller]
pub(super) fn wait_for_turn<W>(cx: &mut Cx<'_, W>, place: Place, reason: Reason) {
    let listing = match place.listing {
        Listing::Parked => Listing::NextFrame(place.home),
        listed => listed,
    };
    suspend_as(&mut cx.current, listing, reason);
}
