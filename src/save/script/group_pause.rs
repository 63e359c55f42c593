//! A pause of a group that a script holds.

use std::rc::Rc;

use super::Script;
use crate::label::Excerpt;
use crate::save::journal::Part;
use crate::save::replay::Gone;
use crate::scheduler::Group;

impl<W: 'static> Script<'_, '_, W> {
    /// Keeps a group of the world [paused](Group::pause) while `body` runs. The pause is saved,
    /// and rolled back, with the script.
    ///
    /// The script must be outside that group, or it could never go on. If it is inside, it fails.
    ///
    /// ```
    /// # struct Game { fighters: sinew::Group }
    /// fn hit_stop(s: &mut sinew::save::Script<Game>, frames: u32) {
    ///     s.with_pause(|game| &game.fighters, |s| s.wait_frames(frames));
    /// }
    /// ```
    pub fn with_pause<T>(
        &mut self,
        group: impl FnOnce(&W) -> &Group,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let group = self.group_to_pause(group);
        let pause = group.iter().flatten().next().map(|group| Rc::new(group.pause()));
        if let Some(pause) = pause.as_ref().filter(|_| self.cx.fiber().kernel().is_rewindable()) {
            self.cursor.add("", Part::GroupPause(Rc::downgrade(pause)));
        }
        self.cursor.group_pauses += 1;
        let value = body(self);
        self.cursor.group_pauses -= 1;
        value
    }

    /// A rollback takes the group that the script had, since the world may have changed since. It
    /// has none for a pause that was over.
    fn group_to_pause(&self, find: impl FnOnce(&W) -> &Group) -> Result<Option<Group>, Gone> {
        let Self { cx, cursor } = self;
        if let Some(rebuilding) = cursor.run.rebuilding() {
            let groups = rebuilding.notes.paused_groups(cursor.goal());
            return Ok(groups.get(cursor.group_pauses).cloned());
        }
        let group = cursor.ask_world("with_pause", || find(cx.peek()))?;
        if !cursor.is_behind() && cx.fiber().is_in(group) {
            let cause = format_args!(
                "the script is in group `{}`, so it could never end this pause; do it in a script \
                 that is outside the group, started with `start_script_with`",
                Excerpt(group.name())
            );
            cursor.fail("with_pause", cause);
        }
        Ok(Some(group.clone()))
    }
}
