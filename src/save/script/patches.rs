//! What a script says to the saves of its earlier versions.

use super::{ChangesNoLocal, Script};
use crate::save::journal::{NO_ARM, Part, Use};
use crate::save::replay::{Lookup, Mode, Naming, Stage};
use crate::save::value::unit;

/// [Patches](super::super#patches).
impl<W: 'static> Script<'_, '_, W> {
    /// Says that the part of this section which older saves call `old` is now called `new`. Write
    /// it before that part, and never use the old name for another.
    ///
    /// If a save has `old` many times, as one of version 1 may, each call renames the next.
    pub fn renamed(&mut self, old: impl AsRef<str>, new: impl AsRef<str>) {
        if let Some(past) = self.cursor.past {
            self.cursor.survey_old_name(old.as_ref());
            past.rename(old.as_ref().as_bytes(), new.as_ref().as_bytes());
        }
    }

    /// Stands where a part of this section used to be. A save that was made inside that part goes
    /// on from here.
    ///
    /// Most removals need none. A load that cannot tell where to go on is refused, and asks for it.
    #[track_caller]
    pub fn removed(&mut self, name: impl AsRef<str>) {
        let Self { cx, cursor } = self;
        let Some(past) = cursor.past.filter(|_| cursor.mode() != Mode::Live) else { return };
        let Some(position) = past.find(Some(cursor.past_arm), name.as_ref().as_bytes()) else {
            return;
        };
        let is_over = past.at(position).is_over();
        past.take(position, cursor.past_arm, Use::Removed);
        past.remove_arms_of(position);
        if !is_over && !cursor.is_surveying() {
            cursor.go_live(cx);
        }
    }

    /// An [`act`](Self::act) that older saves get too. If a save has passed this point and has no
    /// record of it, `effect` is called in the first tick after the load, before the script goes on.
    ///
    /// A load does not look inside a section that has finished, so write it outside any.
    #[track_caller]
    pub fn catch_up(
        &mut self,
        name: impl AsRef<str>,
        effect: impl FnOnce(&mut W) + ChangesNoLocal,
    ) {
        let name = name.as_ref();
        let lookup = self.cursor.look_up(self.cx, name, Naming::Unique);
        let run = self.cursor.run;
        let is_in_new_arm = !self.cursor.is_behind() && self.cursor.past_arm == NO_ARM;
        if matches!(lookup, Lookup::Found(..)) || is_in_new_arm || run.stage() != Stage::Replaying {
            // A finished fork that a patch has moved ahead is replayed in a tick.
            let lookup = if matches!(lookup, Lookup::Behind) { Lookup::Ahead } else { lookup };
            return self.leaf_after(lookup, name, None, |s, leaf| {
                s.cursor.journal.note_catch_up(leaf.position);
                effect(s.cx.world());
            });
        }
        self.cursor.journal.note_catch_up(self.cursor.add(name, Part::Owed(Ok(unit()))));
        self.cursor.past.inspect(|past| past.has_new_catch_up.set(true));
        run.replay().findings.borrow_mut().report.caught_up.push(self.cursor.path_to(name));
        if run.replay().is_catching_up {
            effect(self.cx.world());
        }
    }
}
