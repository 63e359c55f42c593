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
            if let Some(member) = slots[progress.kept].take() {
                state.borrow_mut().note_ended();
                drop_one(Some(member), fiber);
            }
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
        // Says whether the member goes on.
        let mut call = |slot: &mut Option<Member>| {
            let has_ended = slot.as_mut().and_then(|member| update(world, member, dt)).is_some();
            if has_ended {
                cold_path();
                self.crowd.shared.state.borrow_mut().note_ended();
                drop(slot.take());
            }
            !has_ended
        };
        // Until one ends, none has to move.
        if kept == next {
            for slot in &mut slots[*next..] {
                if fiber.is_paused_or_cancelled() {
                    return;
                }
                *next = *kept + 1;
                if !call(slot) {
                    break;
                }
                *kept += 1;
            }
        }
        while *next < slots.len() && !fiber.is_paused_or_cancelled() {
            // It moves before its call, since to read back what that has just written is slow.
            slots[*kept] = slots[*next].take();
            *next += 1;
            if call(&mut slots[*kept]) {
                *kept += 1;
            }
        }
    }
}
