//! Scenes that the player can skip. A skip that is under way is saved.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::Script;
use super::fork::Shape;
use super::listening::{Freezes, Listening};
use crate::emitter::Emitter;
use crate::save::journal::{ForkKind, Part, Source};
use crate::save::replay::{Mode, Naming, Stage};
use crate::skip::{OpenRegion, RegionHandle, SavedRegion};
use crate::wait::items::Either;

/// Skipping. A skip that is under way is saved.
impl<'fiber, W: 'static> Script<'_, 'fiber, W> {
    /// See [`Cx::skippable`](crate::Cx::skippable).
    #[track_caller]
    pub fn skippable<Payload: 'static, T>(
        &mut self,
        skip: impl FnOnce(&W) -> &Emitter<Payload>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let region = OpenRegion::skippable(self.cx);
        let trigger = region.trigger();
        let age = self.saved_region().age;
        let Listening { emitter, source, alarm: _alarm, gone: _gone, .. } =
            self.listen("skippable", age, |world| skip(world).clone(), Freezes::Nothing);
        let hook = Rc::new(OnceCell::new());
        let weak = Rc::downgrade(&hook);
        self.cursor.run.before_gates(self.cx, age, move |_| {
            if let Some(hook) = weak.upgrade() {
                hook.get_or_init(|| emitter.hook_once(move |_| trigger()));
            }
        });
        self.in_region(region, source, body)
    }

    /// See [`Cx::skip_while`](crate::Cx::skip_while).
    #[track_caller]
    pub fn skip_while<T>(
        &mut self,
        name: impl AsRef<str>,
        is_held: impl Fn(&W) -> bool,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let name = name.as_ref();
        let handle = RefCell::new(None::<RegionHandle>);
        let watch = |s: &mut Script<'_, '_, W>| {
            s.look(&format!("{name} (key)"), Naming::Counted, |world| {
                handle.borrow().as_ref()?.set_held(is_held(world));
                None::<()>
            })
        };
        let scene = |s: &mut Script<'_, '_, W>| {
            let region = OpenRegion::skippable(s.cx);
            if s.cursor.mode() == Mode::Live {
                region.set_held(is_held(s.cx.peek()));
            }
            handle.replace(Some(region.handle()));
            s.in_region(region, None, body)
        };
        let shape = Shape { helper: Some(0), is_foregone: true, ..Shape::new(ForkKind::Race, 2) };
        match self.race_shaped(name, shape, watch, scene) {
            Either::Left(()) => {
                self.cursor.fail(name, "the save has a race by this name; rename it")
            }
            Either::Right(value) => value,
        }
    }

    /// See [`Cx::unskippable`](crate::Cx::unskippable).
    pub fn unskippable<T>(&mut self, body: impl FnOnce(&mut Script<'_, '_, W>) -> T) -> T {
        let _region = OpenRegion::unskippable(self.cx);
        body(self)
    }

    /// A region has no name. One that is still open when replay ends is skipped as the one at its
    /// depth was.
    fn saved_region(&self) -> SavedRegion {
        let cursor = &self.cursor;
        cursor
            .past
            .and_then(|past| past.region(cursor.past_arm, cursor.regions))
            .unwrap_or_default()
    }

    #[track_caller]
    fn in_region<T>(
        &mut self,
        region: OpenRegion<'fiber>,
        source: Option<Rc<Source>>,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T,
    ) -> T {
        let position = self.cursor.add("", Part::Region(region.handle()));
        self.cursor.journal.at(position).source = source;
        if self.cursor.run.stage() == Stage::Replaying {
            let saved = self.saved_region();
            let handle = region.handle();
            let rank = self.cursor.run.rebuilding().and_then(|rebuilding| {
                rebuilding.regions.borrow_mut().push((saved.age, handle.clone()));
                Some(rebuilding.notes.region(saved.age)?.rank)
            });
            let old = self.cursor.run.succession().and_then(|it| it.region(saved.age));
            self.cursor.run.before_gates(self.cx, saved.age, move |_| match old {
                Some(old) => handle.succeed(saved, &old),
                None => handle.restore(saved, rank),
            });
        }
        self.cursor.regions += 1;
        let value = body(self);
        self.cursor.regions -= 1;
        drop(region);
        self.cx.current.rejoin_real_phase();
        value
    }
}
