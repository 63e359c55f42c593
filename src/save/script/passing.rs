//! Keeps and restores the firings that arms pass to their caller. See `journal/passed.rs`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Script;
use crate::emitter::Emitter;
use crate::error::catch;
use crate::save::journal::{Passed, ReadCursor};
use crate::save::replay::Stage;
use crate::save::value::encode_checked;

impl<W> Script<'_, '_, W> {
    /// Notes that the record at `position` waits on `emitter`, if it is in an arm.
    #[inline]
    pub(super) fn note_heard<T: Serialize + DeserializeOwned + 'static>(
        &self,
        position: usize,
        emitter: &Emitter<T>,
    ) {
        if self.cursor.arm != 0 && self.cursor.run.is_saved() {
            self.cursor.journal.note_heard(emitter.id(), position, || reader_of(emitter));
        }
    }

    /// For a `wait_for_event` that is about to be looked up. If firings were saved with it, has the
    /// load give them back, and gives the emitter.
    pub(super) fn restore_passed<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: &str,
        find: &mut Option<impl FnOnce(&W) -> &Emitter<T>>,
    ) -> Option<Emitter<T>> {
        let past = self.cursor.past.filter(|_| self.cursor.run.stage() == Stage::Replaying)?;
        let passed = past.take_passed(self.cursor.past_arm, name.as_bytes())?;
        if self.cursor.run.replay().plan.borrow().is_survey {
            return None;
        }
        let find = find.take()?;
        // The part may be long over, and whatever had its emitter may have left the world.
        let emitter = catch(|| find(self.cx.peek()).clone()).unwrap_or_default();
        let position = self.cursor.journal.read().records.len();
        self.cursor.journal.note_heard(emitter.id(), position, || reader_of(&emitter));

        for Passed { caller, payloads, is_paused } in passed {
            let payloads: Vec<T> = payloads.iter().map(|it| self.cursor.decode(name, it)).collect();
            let caller = past.caller(caller);
            let emitter = emitter.clone();
            self.cursor.run.after_gates(self.cx, move |kernel| {
                let Some(caller) = caller.get() else { return };
                kernel.with_fiber(caller, |it| emitter.pass_to(it, payloads, is_paused));
            });
        }
        Some(emitter)
    }
}

fn reader_of<T: Serialize + DeserializeOwned + 'static>(emitter: &Emitter<T>) -> ReadCursor {
    let emitter = emitter.downgrade();
    Box::new(move |cursors| Some(emitter.upgrade()?.map_unheard(cursors, encode_checked)))
}
