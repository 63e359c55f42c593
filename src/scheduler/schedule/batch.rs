//! The entries that the run loop has taken from a queue.
//!
//! Most fibers that have a turn want the next frame too. Their entries stay in the
//! batch, which then becomes the queue's list for that frame, so nothing is copied.
//!
//! ```text
//!  │ kept for the next frame │ spent │ upcoming │
//! ```

use super::queue::Entry;

/// What became of the first upcoming entry.
pub(crate) enum Served {
    /// It waits for the next frame, with this serial.
    Kept(u32),
    Spent,
    NotYet,
}

pub(crate) struct Batch {
    entries: Vec<Entry>,
    kept: usize,
    served: usize,
}

impl Batch {
    pub(super) fn new(entries: Vec<Entry>) -> Self {
        Self { entries, kept: 0, served: 0 }
    }

    #[inline]
    pub fn upcoming(&self) -> &[Entry] {
        &self.entries[self.served..]
    }

    /// Spends the first upcoming entry.
    #[inline]
    pub fn take_next(&mut self) -> Option<Entry> {
        let entry = self.entries.get(self.served)?.clone();
        self.served += 1;
        Some(entry)
    }

    /// Offers `serve` the first upcoming entry, with those after it, for as long as it keeps them.
    /// Says whether it spent the last.
    #[inline(always)]
    pub fn serve_while_kept(&mut self, mut serve: impl FnMut(&Entry, &[Entry]) -> Served) -> bool {
        // This loop has few variables, since each is saved and loaded around a turn.
        let mut upcoming = &mut self.entries[self.served..];
        let has_spent_one = loop {
            let [entry, later @ ..] = upcoming else { break false };
            match serve(entry, later) {
                Served::Kept(serial) => entry.set_tag(serial),
                Served::Spent => break true,
                Served::NotYet => break false,
            }
            upcoming = &mut std::mem::take(&mut upcoming)[1..];
        };
        let left = upcoming.len();
        self.keep_until(self.entries.len() - left);
        self.served += usize::from(has_spent_one);
        has_spent_one
    }

    /// Moves the upcoming entries before `end` to the kept ones.
    #[inline]
    fn keep_until(&mut self, end: usize) {
        let spent = self.served - self.kept;
        if spent > 0 {
            let entries = &mut self.entries[self.kept..end];
            for position in spent..entries.len() {
                entries.swap(position - spent, position);
            }
        }
        self.kept = end - spent;
        self.served = end;
    }

    /// Adds the upcoming entries to `rest`, and gives the kept ones.
    pub(super) fn finish(mut self, rest: &mut Vec<Entry>) -> Vec<Entry> {
        rest.extend(self.entries.drain(self.served..));
        self.entries.truncate(self.kept);
        self.entries
    }
}
