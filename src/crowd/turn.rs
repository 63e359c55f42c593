//! The closure of a crowd's fiber.
//!
//! A turn calls each member that has not been called in this frame. So a second turn in a frame
//! serves only those that were added after the first, or that a pause kept waiting. Members move up
//! over those that have ended, and keep their order:
//!
//! ```text
//!  │ called, and going on │ empty │ not yet called │
//!                         ▲ kept  ▲ next
//! ```

use std::hint::cold_path;
use std::rc::Rc;

use super::Crowd;
use super::state::{drop_all, drop_one};
use crate::error::{Error, catch};
use crate::scheduler::{Again, FiberRef, Frames, Moment};

pub(super) struct Turns<Member, Update> {
    pub crowd: Crowd<Member>,
    pub update: Rc<Update>,
}

impl<Member, Update> Clone for Turns<Member, Update> {
    fn clone(&self) -> Self {
        Self { crowd: self.crowd.clone(), update: self.update.clone() }
    }
}

/// The unwind of a fiber with no stack is the drop of its closure. Dropping a clone does nothing.
impl<Member, Update> Drop for Turns<Member, Update> {
    fn drop(&mut self) {
        let state = self.crowd.shared.state.borrow();
        let is_unwinding = state.fiber.as_ref().is_some_and(|it| it.fiber().is_unwinding());
        drop(state);
        if is_unwinding {
            self.crowd.clear();
        }
    }
}

impl<W, Member, Update> Frames<W> for Turns<Member, Update>
where
    Update: Fn(&mut W, &mut Member, f32) -> Option<()>,
{
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        let state = &self.crowd.shared.state;
        let Some(watch) = state.borrow().fiber.clone() else { return Again::Never };
        let fiber = watch.fiber();
        let (mut slots, called) = state.borrow_mut().begin_turn(moment.frames);

        let mut progress = Progress { kept: called, next: called };
        while let Err(payload) =
            catch(|| self.call_members(world, moment.delta, &mut slots, &mut progress, fiber))
        {
            fiber.report(Error::panicked(payload));
            // The slot is empty if it was the destructor that panicked.
            if let Some(member) = slots[progress.next].take() {
                state.borrow_mut().note_ended();
                drop_one(Some(member), fiber);
            }
            progress.next += 1;
        }
        slots.drain(progress.kept..progress.next);

        if fiber.is_cancelled() {
            // The state may belong to a new fiber by now.
            drop_all(slots, fiber);
            return Again::NextFrame;
        }
        let mut state = state.borrow_mut();
        if state.end_turn(slots, progress.kept) {
            Again::InThisRun
        } else if state.fiber.is_some() {
            Again::NextFrame
        } else {
            Again::Never
        }
    }
}

#[derive(Clone, Copy)]
struct Progress {
    kept: usize,
    next: usize,
}

/// Progress that can stay in registers, and is written back on a return or a panic.
struct Local<'a> {
    now: Progress,
    home: &'a mut Progress,
}

impl Drop for Local<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.now;
    }
}

impl<Member, Update> Turns<Member, Update> {
    /// Goes on to the end, or until a member panics, or pauses or cancels the fiber.
    ///
    /// As a function of its own, it tells the compiler that `world` and `slots` do not overlap.
    #[inline(never)]
    fn call_members<W>(
        &self,
        world: &mut W,
        dt: f32,
        slots: &mut [Option<Member>],
        progress: &mut Progress,
        fiber: FiberRef<'_>,
    ) where
        Update: Fn(&mut W, &mut Member, f32) -> Option<()>,
    {
        let update = &*self.update;
        let mut local = Local { now: *progress, home: progress };
        let Progress { kept, next } = &mut local.now;
        while let Some(slot @ Some(_)) = slots.get_mut(*next)
            && !fiber.is_paused_or_cancelled()
        {
            if slot.as_mut().and_then(|member| update(world, member, dt)).is_some() {
                cold_path();
                self.crowd.shared.state.borrow_mut().note_ended();
                drop(slot.take());
            } else {
                if kept != next {
                    slots[*kept] = slot.take();
                }
                *kept += 1;
            }
            *next += 1;
        }
    }
}
