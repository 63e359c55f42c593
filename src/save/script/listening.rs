//! How a part finds its emitter.
//!
//! After a load it asks the world. After a rollback it takes the one that it had, since the world
//! may have moved it since. If that one is gone, either its entity is, or the game has put back a
//! world with new emitters, as serde makes. Only the age of what the world has there tells which.

use std::rc::Rc;

use super::Script;
use crate::emitter::{Emitter, Hook, next_emitter_id};
use crate::error::catch;
use crate::save::journal::Source;
use crate::save::replay::Gone;
use crate::scheduler::Group;
use crate::scheduler::place::FamilyAddress;

pub(super) struct Listening<T> {
    pub emitter: Emitter<T>,
    pub freezer: Option<Group>,
    /// To be held for as long as the part is open.
    pub gone: Option<Gone>,
    /// These two are only for a scheduler with rollback.
    pub source: Option<Rc<Source>>,
    pub alarm: Option<Hook<T>>,
}

/// Whether each firing freezes a group of the part's own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freezes {
    Nothing,
    Body,
}

/// Notes that a script has changed: when its emitter fires, and when that is dropped.
struct Alarm(FamilyAddress);

impl Alarm {
    fn ring(&self) -> bool {
        self.0.note_change();
        true
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.ring();
    }
}

impl<W> Script<'_, '_, W> {
    /// `age` is that of the part's record, or zero.
    pub(super) fn listen<T: 'static>(
        &self,
        name: &str,
        age: u64,
        find: impl FnOnce(&W) -> Emitter<T>,
        freezes: Freezes,
    ) -> Listening<T> {
        let fiber = self.cx.fiber();
        let rebuilding = self.cursor.run.rebuilding();
        let note = rebuilding.as_ref().and_then(|it| it.notes.get(age));
        let old = note.and_then(|note| note.source.as_deref());
        let ask = || find(self.cx.peek());
        let mut gone = None;
        let emitter = match &rebuilding {
            None => {
                self.cursor.ask_world(name, ask).map_err(|it| gone = Some(it)).unwrap_or_default()
            }
            Some(rebuilding) => {
                let may_be_replaced = note.is_some_and(|note| !note.had_no_emitter)
                    && rebuilding.first_new_emitter < next_emitter_id();
                let is_new = |it: &Emitter<T>| it.id() >= rebuilding.first_new_emitter;
                let replacement = || may_be_replaced.then(|| catch(ask).ok())?.filter(is_new);
                old.and_then(Source::emitter).or_else(replacement).unwrap_or_default()
            }
        };
        let freezer = (freezes == Freezes::Body).then(|| {
            let kept = old.and_then(|old| old.freezer.clone());
            let kept = kept.or_else(|| self.freezer_before_reload(age));
            kept.unwrap_or_else(|| fiber.own_group().hidden_child("interruptible"))
        });
        if !fiber.kernel().is_rewindable() {
            return Listening { emitter, freezer, gone, source: None, alarm: None };
        }
        let source = Source::new(&emitter, freezer.clone());
        source.listener.set(old.and_then(|old| old.listener.get()));
        let alarm = Alarm(fiber.family_address());
        let alarm = Some(emitter.hook(move |_| alarm.ring()));
        Listening { emitter, freezer, gone, source: Some(Rc::new(source)), alarm }
    }

    /// A patch may have put the part inside another interrupt, or taken it out of one.
    fn freezer_before_reload(&self, age: u64) -> Option<Group> {
        let freezer = self.cursor.run.succession()?.inbox(age)?.freezer.clone()?;
        let is_in_place = freezer.lineage().nth(1) == Some(&self.cx.fiber().own_group());
        is_in_place.then_some(freezer)
    }
}
