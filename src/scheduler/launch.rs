//! Puts a body on a stack, and sees that a borrowing arm never outlives its data.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::rc::Rc;

use super::core::FiberRef;
use super::cx::{Cx, Runtime};
use super::group::Group;
use super::handle::Watch;
use super::life::{Birth, Kin};
use super::record::{Flags, Outcome};
use super::strand::{Stop, Strand};
use crate::collections::Index;
use crate::error::{Error, abort, catch, discard};
use crate::fiber::rules;
use crate::label::{Label, Site};
use crate::stack::Stack;
use crate::switch::Coroutine;

impl<W: 'static> Runtime<W> {
    /// Makes a fiber, and leaves it to the caller to list or start it.
    #[inline]
    pub(super) fn launch(
        self: &Rc<Self>,
        birth: Birth,
        body: impl FnOnce(&mut Cx<'_, W>) -> Result<(), Error> + 'static,
    ) -> Watch {
        // SAFETY: the body borrows nothing.
        unsafe { self.launch_unchecked(birth, body) }
    }

    /// # Safety
    ///
    /// The fiber must end before anything that `body` borrows does.
    #[inline]
    unsafe fn launch_unchecked<Body>(self: &Rc<Self>, birth: Birth, body: Body) -> Watch
    where
        Body: FnOnce(&mut Cx<'_, W>) -> Result<(), Error>,
    {
        let group = birth.group;
        let (fiber, stack) = self.core.create(birth);
        let watch = Watch::adopt(self.core.clone(), fiber.index);
        let Some(stack) = stack else {
            discard((self.core.release_if_empty(group), body));
            return watch;
        };
        // SAFETY: the caller's promise is the one that `coroutine` needs.
        fiber.record.coroutine.replace(Some(unsafe {
            match rules::needs_box::<Body>() {
                true => self.coroutine(fiber.index, stack, Box::new(body)),
                false => self.coroutine(fiber.index, stack, body),
            }
        }));
        watch
    }

    /// # Safety
    ///
    /// The coroutine must end before anything that `body` borrows does.
    #[inline]
    unsafe fn coroutine(
        self: &Rc<Self>,
        index: Index,
        stack: Stack,
        body: impl FnOnce(&mut Cx<'_, W>) -> Result<(), Error>,
    ) -> Coroutine<(), (), Outcome> {
        // This share keeps the core alive while the coroutine is, so one that
        // has not ended is never dropped.
        let runtime = self.clone();
        let root = move |yielder: &crate::switch::Yielder<(), ()>, ()| {
            let fiber = runtime.core.fiber(index);
            if fiber.record.flags.any(Flags::MARKED) {
                discard(body);
                return Outcome::Cancelled;
            }
            let mut cx = Cx::new(Strand::new(fiber, yielder), &runtime);
            match catch(|| body(&mut cx)) {
                // Catching the unwind does not undo it.
                Ok(Ok(())) if fiber.record.throws.get() > 0 => Outcome::Cancelled,
                Ok(Ok(())) => Outcome::Returned,
                Ok(Err(error)) => Outcome::Failed(error),
                Err(payload) if payload.is::<Stop>() => Outcome::Cancelled,
                Err(payload) => Outcome::Failed(Error::panicked(payload)),
            }
        };
        // SAFETY: by the caller's promise, the borrows outlive the coroutine.
        unsafe { Coroutine::with_stack_unchecked(stack, root) }
    }
}

/// Starts arms that may borrow from `'env`, and unwinds them when dropped.
pub(crate) struct Nursery<'fiber, 'env, W> {
    parent: FiberRef<'fiber>,
    runtime: &'fiber Rc<Runtime<W>>,
    /// The arms have greater ids.
    id: u64,
    site: Site,
    had_arms: bool,
    _env: PhantomData<*mut &'env ()>,
}

impl<'fiber, W: 'static> Cx<'fiber, W> {
    /// Lends `user` a nursery. No arm that it starts is alive after this call.
    #[track_caller]
    pub(crate) fn with_nursery<'env, R>(
        &mut self,
        user: impl FnOnce(&mut Self, &Nursery<'fiber, 'env, W>) -> R,
    ) -> R {
        self.strand.begin_wait("its arms");
        let parent = self.fiber();
        let nursery = Nursery {
            parent,
            runtime: self.runtime,
            id: parent.core.next_id(),
            site: std::panic::Location::caller(),
            had_arms: parent.record.flags.any(Flags::HAS_ARMS),
            _env: PhantomData,
        };
        parent.record.flags.set(Flags::HAS_ARMS, true);
        user(self, &nursery)
    }
}

impl<'fiber, 'env, W: 'static> Nursery<'fiber, 'env, W> {
    /// Runs an arm up to its first wait, in `group` or else in its parent's.
    /// Taking `&mut Cx` shows that the parent holds no borrow of the world.
    pub fn start(
        &self,
        _cx: &mut Cx<'fiber, W>,
        group: Option<&Group>,
        body: impl FnOnce(&mut Cx<'_, W>) + 'env,
    ) -> Result<(), Error> {
        let (core, parent) = (self.parent.core, self.parent.record);
        let birth = Birth {
            label: Label { name: parent.label.borrow().name.clone(), site: self.site },
            stack_size: parent.stack_size.get() as usize,
            home: parent.home.get(),
            group: group.map_or(parent.group.get(), |group| core.resolve(group)),
            kin: Kin::Arm(self.parent.index),
        };
        let body = |cx: &mut Cx<'_, W>| {
            body(cx);
            Ok(())
        };
        // SAFETY: `'env` outlives the call to `with_nursery`, which owns the
        // nursery, whose destructor ends the arm. If the parent's stack is
        // leaked instead, then so is the scheduler, and the arm's code never runs.
        let arm = unsafe { self.runtime.launch_unchecked(birth, body) };
        if let Some(refusal) = arm.result() {
            return refusal;
        }
        arm.fiber().resume_out_of_turn();
        Ok(())
    }
}

impl<W> Cx<'_, W> {
    /// Marks this arm's siblings: those that one nursery started.
    pub(crate) fn mark_other_arms(&self, nursery_id: u64) {
        let own = self.fiber();
        let parent = own.core.fiber(own.record.tree.parent().expect("an arm has a parent"));
        parent.arms_since(nursery_id).filter(|arm| arm.index != own.index).for_each(FiberRef::mark);
    }
}

impl<W> Nursery<'_, '_, W> {
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn site(&self) -> Site {
        self.site
    }
}

impl<'a> FiberRef<'a> {
    fn arms_since(self, id: u64) -> impl Iterator<Item = FiberRef<'a>> {
        self.children_since(id).filter(|child| child.record.flags.any(Flags::IS_ARM))
    }
}

impl<W> Drop for Nursery<'_, '_, W> {
    fn drop(&mut self) {
        let parent = self.parent;
        // The parent is running, so none of its descendants is, and each of
        // them ends here. Memory safety rests on that, so check it.
        let unwound = catch(|| parent.core.cancel_now(parent.arms_since(self.id)));
        if unwound.is_err() || parent.arms_since(self.id).next().is_some() {
            abort(format_args!("an arm of {} outlived it; this is a bug in Sinew", parent.label()));
        }
        parent.record.flags.set(Flags::HAS_ARMS, self.had_arms);
    }
}
