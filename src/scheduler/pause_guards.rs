//! Which guards count towards a group's pause, in a scheduler that can be rewound.
//!
//! A rewind sets the number of pauses, and cannot reach the guards that the game holds. So
//! afterwards there may be too many guards, of which the newest stop counting. Or there may be too
//! few: a pause with no guard is an *orphan*, and the next guard to be made between ticks adopts it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Of all groups, so that one number tells which were made during a rewind.
static GUARDS_MADE: AtomicU64 = AtomicU64::new(0);

/// Older guards sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GuardId(u64);

impl GuardId {
    pub fn next() -> Self {
        Self(GUARDS_MADE.fetch_add(1, Relaxed))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    InTick,
    BetweenTicks,
    /// Scripts are being discarded or replayed.
    InLoad,
}

#[derive(Default)]
pub(super) struct PauseGuards {
    /// With when each was made.
    counted: BTreeMap<GuardId, When>,
    pub orphans: u64,
    /// Whether one that a tick made has been dropped outside any, as by an old copy of the world.
    pub has_strayed: bool,
}

impl PauseGuards {
    /// Says whether it is one more pause.
    pub fn add(&mut self, id: GuardId, when: When) -> bool {
        self.counted.insert(id, when);
        let adopts = self.orphans > 0 && when == When::BetweenTicks;
        self.orphans -= u64::from(adopts);
        !adopts
    }

    /// Says whether it counted.
    pub fn remove(&mut self, id: GuardId, when: When) -> bool {
        let made = self.counted.remove(&id);
        self.has_strayed |= made == Some(When::InTick) && when == When::BetweenTicks;
        made.is_some()
    }

    /// Makes the guards stand for this many pauses. The rewind made those from `rebuilt` on.
    pub fn settle(&mut self, pauses: u64, rebuilt: GuardId) {
        while self.counted.len() as u64 > pauses {
            let of_the_game = self.counted.range(..rebuilt).next_back();
            let Some((&newest, _)) = of_the_game.or(self.counted.last_key_value()) else { break };
            self.counted.remove(&newest);
        }
        self.orphans = pauses - self.counted.len() as u64;
        self.has_strayed = false;
    }
}
