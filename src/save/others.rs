//! How a script starts another, waits for it and cancels it.
//!
//! The names of these parts are in saves, so they belong to the format.

use std::panic::Location;

use serde::Serialize;

use super::format::script_wait_name;
use super::journal::{Activity, Part};
use super::replay::{Line, Lookup, Naming};
use super::running::ScriptId;
use super::script::Script;
use super::value::encode;
use crate::scheduler::{Options, Watch};
use crate::wait::end_of;

/// Other scripts. These parts need no names of their own.
impl<W: 'static> Script<'_, '_, W> {
    /// Starts another script, in this one's group and phase, that may outlive it. If it cannot be
    /// started, this one fails.
    ///
    /// A save knows the start by that script's name and argument. If a patch has put it behind the
    /// bookmark, the script is not started, and counts as having ended.
    #[track_caller]
    pub fn start_script(&mut self, name: impl AsRef<str>, argument: impl Serialize) -> ScriptId {
        self.start_script_with(|_| Options::new(), name, argument)
    }

    /// Like [`start_script`](Self::start_script), with [`Options`], which may come from the world.
    ///
    /// ```
    /// # struct Game { guards: sinew::Group }
    /// # fn alarm(s: &mut sinew::save::Script<Game>) {
    /// let guard = s.start_script_with(|game| (&game.guards).into(), "guard", 3);
    /// s.wait_seconds(60.0);
    /// s.cancel_script(guard);
    /// # }
    /// ```
    #[track_caller]
    pub fn start_script_with(
        &mut self,
        options: impl FnOnce(&W) -> Options,
        name: impl AsRef<str>,
        argument: impl Serialize,
    ) -> ScriptId {
        let name = name.as_ref();
        let site = Location::caller();
        let prefix = format!("(start {name}: ");
        let digest = encode(&argument).map_or(0, |bytes| crc32fast::hash(&bytes));
        let part = format!("{prefix}{digest:08x})");
        let is_own =
            |other: &[u8]| other.starts_with(prefix.as_bytes()) && other.len() == part.len();
        if let Some(past) = self.cursor.past {
            // Version 1 knew it by the script's name alone.
            if let Some(position) = past.find(Some(self.cursor.past_arm), name.as_bytes())
                && past.version == 1
            {
                past.rename_at(position, part.as_bytes());
            } else if self.cursor.is_behind() {
                // A patch may have changed the argument.
                past.rename_next(self.cursor.past_arm, part.as_bytes(), is_own);
            }
        }
        let lookup = self.cursor.look_up(self.cx, &part, Naming::Counted);
        // If the save has another start of that script, either of the two may be the new one.
        if matches!(lookup, Lookup::Behind)
            && !self.cursor.past.is_some_and(|past| past.has(is_own))
        {
            self.cursor.skip_as(&part, Part::Finished(encode(&ScriptId::NEVER_STARTED)));
            return ScriptId::NEVER_STARTED;
        }
        self.leaf_after(lookup, &part, None, |s, _| {
            let mut options = options(s.cx.peek());
            options.site.get_or_insert(site);
            let started = s.cx.start_script_with(options, name, argument);
            started.unwrap_or_else(|why| s.cursor.fail(name, why))
        })
    }

    /// Waits for another script to end in any way. Returns at once if it has.
    #[track_caller]
    pub fn wait_for_script(&mut self, id: ScriptId) {
        let site = Location::caller();
        self.leaf(&script_wait_name(id), Naming::Counted, Some(Activity::Script), |s, leaf| {
            s.begin_sleeping(&leaf);
            if let Some(script) = s.cx.script(id) {
                s.cursor.run.join_line(s.cx.fiber().kernel(), Line::End(id), || {
                    let script = script.clone();
                    move |rank| script.fiber().sort_watchers(rank)
                });
                s.cx.wait_at(site, end_of(script));
            }
        });
    }

    /// Cancels another script, unless it has ended.
    #[track_caller]
    pub fn cancel_script(&mut self, id: ScriptId) {
        self.leaf(&format!("(cancel script {})", id.0), Naming::Counted, None, |s, _| {
            s.cx.script(id).inspect(Watch::cancel);
        });
    }
}
