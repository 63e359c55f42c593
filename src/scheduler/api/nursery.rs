//! Starts arms, and sees that a borrowing arm never outlives its data.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::panic::Location;

use super::cx::Cx;
use super::launch;
use crate::error::{Error, abort, catch};
use crate::label::{Label, Site};
use crate::names::Function;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::history::Why;
use crate::scheduler::kernel::{Birth, Relation};
use crate::scheduler::record::{Fiber, Flags, Resume};
use crate::scheduler::runner::Runner;

/// The arms that one nursery has started.
#[derive(Clone, Copy)]
pub(crate) struct Siblings<'fiber> {
    caller: FiberRef<'fiber>,
    /// When the nursery opened.
    opened: u64,
}

impl Siblings<'_> {
    #[inline(always)]
    fn alive(self) -> impl Iterator<Item = Fiber> {
        let FiberRef { kernel, fiber } = self.caller;
        let is_own = move |it: &Fiber| it.is_arm() && it.extras().family.nursery() == self.opened;
        kernel.schedule.fibers.children_since(fiber, self.opened).filter(is_own)
    }

    pub fn cancel_all_but(self, survivor: FiberRef<'_>, why: &'static Why) {
        for arm in self.alive().filter(|arm| arm.id() != survivor.fiber.id()) {
            self.caller.kernel.schedule.cancel(&arm, why.at(Some(arm.spawn_site())));
        }
    }
}

/// Starts arms that may borrow from `'env`, and unwinds them when dropped.
pub(crate) struct Nursery<'fiber, 'env> {
    siblings: Siblings<'fiber>,
    site: Site,
    /// Whether the caller was in another nursery already.
    is_inner: bool,
    _env: PhantomData<*mut &'env ()>,
}

impl<'fiber, 'env> Nursery<'fiber, 'env> {
    /// Lends `user` a nursery. No arm that it starts is alive after this call.
    #[track_caller]
    pub fn open<W, R>(
        cx: &mut Cx<'fiber, W>,
        user: impl FnOnce(&mut Cx<'fiber, W>, &Self) -> R,
    ) -> R {
        cx.current.begin_wait("its arms");
        cx.current.obey_resume_limit();
        let caller = cx.fiber();
        let nursery = Self {
            siblings: Siblings { caller, opened: caller.kernel.schedule.sequence.next() },
            site: Location::caller(),
            is_inner: caller.fiber.flags().contains(Flags::OWNS_ARMS),
            _env: PhantomData,
        };
        caller.fiber.set_flag(Flags::OWNS_ARMS, true);
        user(cx, &nursery)
    }

    pub fn siblings(&self) -> Siblings<'fiber> {
        self.siblings
    }

    pub fn site(&self) -> Site {
        self.site
    }

    /// Runs an arm up to its first wait, in `group` or else in its caller's.
    /// Taking `&mut Cx` shows that the caller holds no borrow of the world.
    pub fn start<W>(
        &self,
        cx: &mut Cx<'fiber, W>,
        group: Option<&Group>,
        function: Function,
        body: impl FnOnce(&mut Cx<'_, W>) + 'env,
    ) -> Result<(), Error> {
        let FiberRef { kernel, fiber: caller } = self.siblings.caller;
        let birth = Birth {
            label: Label { site: self.site, ..caller.label() },
            function,
            stack_size: Some(caller.execution.stack_size()),
            home: caller.home(),
            carries_time: self.siblings.caller.carries_time(),
            is_rewindable: true,
            group: group.map_or(caller.group(), |it| kernel.groups.hold(it, &kernel.schedule)),
            relation: Relation::Arm { caller, nursery: self.siblings.opened },
        };
        let body = |cx: &mut Cx<'_, W>| {
            body(cx);
            Ok(())
        };
        // SAFETY: `'env` outlives the call to `open`, which owns the nursery, whose
        // destructor ends the arm. If the caller's stack is leaked instead, then so is
        // the scheduler, and the arm's code never runs.
        let arm = unsafe { launch::create(cx.runtime(), birth, body) };
        if let Some(refusal) = arm.result() {
            return refusal;
        }
        kernel.resume_limit.spend(caller);
        Runner(kernel).resume_out_of_turn(arm.fiber().fiber, Resume::Run);
        Ok(())
    }
}

impl Drop for Nursery<'_, '_> {
    fn drop(&mut self) {
        let FiberRef { kernel, fiber: caller } = self.siblings.caller;
        // The caller is running, so none of its descendants is, and each of them
        // ends here. Memory safety rests on that, so check it.
        let because = Why::PARENT_WENT_ON.alone();
        let unwind = || catch(|| Runner(kernel).cancel_now(self.siblings.alive(), because));
        let is_empty = || caller.first_child().is_none() || self.siblings.alive().next().is_none();
        if caller.first_child().is_some() && !(unwind().is_ok() && is_empty()) {
            abort(format_args!("an arm of {} outlived it; this is a bug in Sinew", caller.label()));
        }
        caller.set_flag(Flags::OWNS_ARMS, self.is_inner);
    }
}
