//! What a script is written against. Each file adds its own methods.
//!
//! There are three general parts, and the rest are made of them: a *leaf* (`leaves`), a section
//! (`sections`) and a fork (`fork`). A pause (`pauses`) has no name.

mod arms;
mod behaviours;
mod closures;
mod events;
mod fork;
mod group_pause;
mod leaves;
mod listening;
mod passing;
mod patches;
mod pauses;
mod sections;
mod skipping;

use std::fmt::{self, Debug};

pub use closures::{ChangesNoLocal, SharesNoLocal};
pub use events::Inbox;

use super::replay::Cursor;
use crate::scheduler::Cx;

/// A script's way to its parts and its waits. See the [module's guide](super).
///
/// It has no `world()`, so an effect can happen only in a part, which a load does not repeat.
/// Pass it down to helpers as `&mut Script<W>`.
///
/// ```compile_fail,E0599
/// # fn cheat(s: &mut sinew::save::Script<u32>) {
/// *s.world() += 100;
/// # }
/// ```
///
/// Nor can a part return what cannot be saved, such as a fiber's handle:
///
/// ```compile_fail,E0277
/// # fn helper(s: &mut sinew::save::Script<u32>) {
/// let helper = s.step("spawn", |cx| cx.spawn(|_| ()));
/// # }
/// ```
pub struct Script<'a, 'fiber, W> {
    pub(super) cx: &'a mut Cx<'fiber, W>,
    pub(super) cursor: Cursor<'a>,
}

impl<W> Script<'_, '_, W> {
    /// Shows where the script is in failures and snapshots.
    fn name_fiber(&self, part: Option<&str>) {
        if self.cursor.run.is_saved() {
            let path = part.map(|part| self.cursor.path_to(part).into());
            self.cx.set_name(path.unwrap_or_else(|| self.cursor.path.clone()));
        }
    }
}

impl<W> Drop for Script<'_, '_, W> {
    fn drop(&mut self) {
        self.cursor.end_row();
    }
}

impl<W> Debug for Script<'_, '_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(self.cursor.path).finish()
    }
}
