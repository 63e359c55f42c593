//! What has happened to fibers: as text, as tracks, and as a file for Perfetto.
//!
//! ```
//! # use sinew::{Cx, Scheduler};
//! fn patrol(cx: &mut Cx<()>) {
//!     cx.wait_seconds(60.0);
//! }
//!
//! fn hears_player(cx: &mut Cx<()>) {
//!     cx.wait_frames(2);
//! }
//!
//! let mut scheduler = Scheduler::new();
//! scheduler.keep_history(10_000);
//! scheduler.spawn(|cx| cx.race(patrol, hears_player));
//! (0..3).for_each(|_| scheduler.tick(&mut (), 0.016));
//!
//! let history = scheduler.history().to_string();
//! assert!(history.contains("frame 3: `patrol` is cancelled: lost the race"));
//! ```

mod event;
mod perfetto;
mod tracks;

use std::collections::HashSet;
use std::fmt;

pub use event::{Event, Kind};
pub use tracks::Track;

use crate::scheduler::{Kernel, SchedulerRef};
use crate::time::Nanos;

const MOST_EVENTS: usize = 1 << 24;

/// The events of one frame are this far apart on a timeline, so that their order shows.
const SPACING: Nanos = 100;

/// A copy of the latest events. It prints as a line for each.
///
/// ```text
/// frame 411: orc 7: `hears_player` is woken by `player`
/// frame 411: orc 7: `patrol` is cancelled: lost the race at src/guard.rs:31 to `hears_player`
/// frame 411: orc 7: `guard` waits for an emitter (alarm) at src/guard.rs:35
/// ```
pub struct History {
    events: Vec<Event>,
    /// The waits of the live fibers that have no event.
    older_waits: Vec<Event>,
    now: Nanos,
}

impl History {
    fn of(kernel: &Kernel) -> Self {
        let (mut notes, now) = kernel.history();
        let mut earliest = 0;
        for note in &mut notes {
            note.time = note.time.max(earliest);
            earliest = note.time.saturating_add(SPACING);
        }
        let known: HashSet<_> = notes.iter().map(|note| note.fiber.number).collect();
        let older_waits = kernel.present_waits().filter(|it| !known.contains(&it.fiber.number));
        Self {
            older_waits: older_waits.map(Event).collect(),
            events: notes.into_iter().map(Event).collect(),
            now: now.max(earliest).saturating_add(SPACING),
        }
    }

    /// Oldest first.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.events.is_empty() {
            return writeln!(
                f,
                "nothing has been recorded; if the history is off, call `keep_history`"
            );
        }
        self.events.iter().try_for_each(|event| writeln!(f, "{event}"))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<W> SchedulerRef<W> {
    /// Records each spawn, wait, wake, transition, cancel, failure and end from now on, and keeps
    /// the latest `events` of them. Zero, the default, turns that off.
    ///
    /// An event takes about 100 bytes, and keeps 512 bytes of a name or an error. A loop that waits
    /// for the next frame at one line counts as one wait.
    ///
    /// # Panics
    ///
    /// If `events` is over 16,777,216.
    #[track_caller]
    pub fn keep_history(&self, events: usize) {
        assert!(
            events <= MOST_EVENTS,
            "cannot keep a history of {events} events: the most is {MOST_EVENTS}"
        );
        self.runtime().kernel().keep_history(events);
    }

    /// What has been [recorded](Self::keep_history). Print it.
    pub fn history(&self) -> History {
        History::of(self.runtime().kernel())
    }
}
