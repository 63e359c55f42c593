//! The checkpoints that a scheduler can still go back to, each with what changed just before it.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::checkpoint::Checkpoint;
use super::families::{Agenda, Seniority};
use super::image::Image;
use crate::scheduler::place::{EarlierGroup, Moment};

/// Of more checkpoints than this in one frame, the oldest are forgotten.
const MOST_IN_A_FRAME: usize = 16;

/// What things were before they changed.
#[derive(Default)]
pub(super) struct Undo {
    /// `None` for a family that was not there.
    pub families: BTreeMap<Seniority, Option<Rc<Image>>>,
    /// Oldest first.
    pub groups: Vec<EarlierGroup>,
}

impl Undo {
    /// Has it undo the changes that came next too.
    pub fn extend(&mut self, mut later: Self) {
        for (family, image) in later.families {
            self.families.entry(family).or_insert(image);
        }
        self.groups.append(&mut later.groups);
    }
}

pub(super) struct Entry {
    pub checkpoint: Checkpoint,
    pub moment: Moment,
    pub next_script: u64,
    pub next_stackless: u64,
    pub next_emitter: u64,
    pub reloads: u64,
    pub agenda: Agenda,
    /// The way from here back to the entry before.
    pub undo: Undo,
}

#[derive(Default)]
pub(super) struct History {
    /// No other scheduler's has it.
    id: u64,
    /// How many frames back a checkpoint may be.
    window: u64,
    made: u64,
    entries: VecDeque<Entry>,
}

impl History {
    pub fn new(window: u64) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { id: MADE.fetch_add(1, Relaxed), window, ..Self::default() }
    }

    /// The scheduler's number and its own, for a new checkpoint.
    pub fn new_name(&mut self) -> (u64, u64) {
        self.made += 1;
        (self.id, self.made)
    }

    /// The last frame in which a checkpoint of `frame` can be restored.
    pub fn last_chance(&self, frame: u64) -> u64 {
        frame.saturating_add(self.window)
    }

    pub fn newest(&self) -> Option<&Entry> {
        self.entries.back()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn add(&mut self, entry: Entry) {
        let frame = entry.checkpoint.0.frame;
        let window = self.window;
        self.entries.push_back(entry);
        while self.entries.pop_front_if(|old| frame - old.checkpoint.0.frame > window).is_some() {}
        self.entries[0].undo = Undo::default();

        if let Some(oldest) = self.entries.len().checked_sub(MOST_IN_A_FRAME + 1)
            && self.entries[oldest].checkpoint.0.frame == frame
        {
            let mut undo = self.entries.remove(oldest).expect("it is there").undo;
            let next = &mut self.entries[oldest].undo;
            undo.extend(std::mem::take(next));
            *next = undo;
        }
    }

    /// Forgets the entries after this checkpoint's, and gives the way from the newest back to it.
    pub fn cut_back_to(&mut self, checkpoint: &Checkpoint, now: u64) -> Result<Undo, String> {
        let wanted = &checkpoint.0;
        if wanted.scheduler != self.id {
            return Err("it is another scheduler's; restore it in the one that took it".into());
        }
        if now > self.last_chance(wanted.frame) {
            return Err(format!(
                "it is of frame {}, which is {} frames back, and this scheduler keeps {}; give \
                 `with_rollback` as many frames as the game may have to guess",
                wanted.frame,
                now - wanted.frame,
                self.window
            ));
        }
        let found = self.entries.binary_search_by_key(&wanted.number, |it| it.checkpoint.0.number);
        let position = found.map_err(|_| {
            format!(
                "it has been forgotten; that happens when it leaves the window, on a restore of an \
                 earlier one, on a load, and to all but the last {MOST_IN_A_FRAME} of a frame; \
                 keep the newest one for each frame"
            )
        })?;
        let mut undo = Undo::default();
        self.entries.drain(position + 1..).for_each(|later| undo.extend(later.undo));
        Ok(undo)
    }
}
