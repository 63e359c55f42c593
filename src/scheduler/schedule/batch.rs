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

    /// Offers `serve` the upcoming entries, of which it serves the first, until it declines.
    #[inline(always)]
    pub fn serve_while(&mut self, mut serve: impl FnMut(&[Entry]) -> Served) {
        let entries = &mut self.entries[..];
        let mut kept = self.kept;
        let mut served = self.served;
        while served < entries.len() {
            match serve(&entries[served..]) {
                Served::Kept(serial) => {
                    entries[served].set_tag(serial);
                    if kept != served {
                        entries.swap(kept, served);
                    }
                    kept += 1;
                }
                Served::Spent => {}
                Served::NotYet => break,
            }
            served += 1;
        }
        (self.kept, self.served) = (kept, served);
    }

    /// Adds the upcoming entries to `rest`, and gives the kept ones.
    pub(super) fn finish(mut self, rest: &mut Vec<Entry>) -> Vec<Entry> {
        rest.extend(self.entries.drain(self.served..));
        self.entries.truncate(self.kept);
        self.entries
    }
}
