//! Turns a user's options and closure into a fiber.
#![allow(unsafe_code)]

use std::panic::Location;
use std::rc::{Rc, Weak};

use super::cx::Cx;
use super::handle::{Handle, Mailbox, Watch};
use super::options::Options;
use super::runtime::Runtime;
use super::scheduler_ref::SchedulerRef;
use super::world::{Frames, WithWorld};
use crate::error::{Error, catch, discard};
use crate::fiber::rules;
use crate::label::{Label, Site};
use crate::scheduler::current::{Current, Stop};
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::ids::GroupId;
use crate::scheduler::kernel::{Birth, Relation};
use crate::scheduler::mail::Recipient;
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Cause, Coroutine, Ending, Fiber, Reason, Resume, Yielder};
use crate::stack::{Stack, at_root};

/// Who asks for a new fiber.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Outside,
    Spawner(FiberRef<'a>),
    Parent(FiberRef<'a>),
}

/// A fiber that is about to be spawned.
pub(crate) struct Launch<'a, W> {
    runtime: &'a Rc<Runtime<W>>,
    birth: Birth<'a>,
    /// The phase of its first turn.
    start: Phase,
}

impl<'a, W> Launch<'a, W> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new(
        runtime: &'a Rc<Runtime<W>>,
        origin: Origin<'a>,
        options: Options,
        site: Site,
    ) -> Self {
        let kernel = &runtime.kernel;
        kernel.catch_up();
        let (maker, relation) = match origin {
            Origin::Outside => (None, Relation::Free),
            Origin::Spawner(it) if options.is_heir => (Some(it), Relation::Heir(it.fiber)),
            Origin::Spawner(it) => (Some(it), Relation::Free),
            Origin::Parent(it) => (Some(it), Relation::Branch(it.fiber)),
        };
        let group = match (options.group, origin) {
            (Some(group), _) => {
                group.expect_owner(kernel.inbox.address());
                kernel.groups.hold(&group, &kernel.schedule)
            }
            (None, Origin::Outside) => GroupId::default(),
            (None, Origin::Parent(parent)) => parent.fiber.group(),
            (None, Origin::Spawner(spawner)) => spawner.hold_visible_group(),
        };
        let home = options.phase.or(maker.map(FiberRef::home)).unwrap_or_default();
        // A fiber's child starts later in the same run, unless it has been told where.
        let start = options.phase.or(maker.and(kernel.turns.phase())).unwrap_or(home);
        let label = Label { name: options.name, site: options.site.unwrap_or(site) };
        let stack_size = Some(options.stack_size.unwrap_or(runtime.stack_size.get()));
        let is_related = !matches!(relation, Relation::Free);
        let carries_time =
            options.carries_time || (is_related && maker.is_some_and(FiberRef::carries_time));
        let function = options.function.unwrap_or_default();
        let birth = Birth {
            label,
            function,
            stack_size,
            home,
            carries_time,
            is_rewindable: false,
            group,
            relation,
        };
        Self { runtime, birth, start }
    }

    pub fn runtime(&self) -> &'a Runtime<W> {
        self.runtime
    }

    pub fn named(mut self, name: crate::label::Name) -> Self {
        self.birth.label.name = Some(name);
        self
    }

    /// See [`Birth::is_rewindable`].
    pub fn rewindable(mut self, is_rewindable: bool) -> Self {
        self.birth.is_rewindable = is_rewindable;
        self
    }

    /// Makes no fiber, and reports an error in its name.
    #[cfg(feature = "save")]
    pub fn fail(self, error: Error) {
        let kernel = &self.runtime.kernel;
        let failure = crate::scheduler::Failure::new(self.birth.label, error);
        kernel.reports.push(failure, kernel.groups.handle(self.birth.group));
        drop(kernel.groups.release_if_empty(self.birth.group));
    }

    pub fn carries_time(&self) -> bool {
        self.birth.carries_time
    }

    #[inline(always)]
    pub fn with_stack<T: 'static>(
        self,
        body: impl FnOnce(&mut Cx<'_, W>) -> Result<T, Error> + 'static,
    ) -> Handle<T> {
        let (sender, receiver) = Mailbox::pair();
        let body = move |cx: &mut Cx<'_, W>| body(cx).map(|value| sender.put(value));
        // SAFETY: the body borrows nothing.
        let watch = unsafe { create(self.runtime, self.birth, body) };
        Handle::new(queue(watch, self.start), receiver)
    }

    /// Spawns a fiber that is only a callback. That puts its value in the mailbox.
    #[inline(always)]
    pub fn without_stack<T: 'static, F: Frames<W> + 'static>(
        self,
        reason: Reason,
        callback: impl FnOnce(Mailbox<T>) -> F,
    ) -> Handle<T>
    where
        W: 'static,
    {
        let kernel = &self.runtime.kernel;
        let site = self.birth.label.site;
        let (sender, receiver) = Mailbox::pair();
        let callback = WithWorld::new(self.runtime.clone(), callback(sender));
        let (fiber, _) = kernel.create(Birth { stack_size: None, ..self.birth });
        if fiber.status.has_ended() {
            discard(callback);
        } else {
            fiber.execution.start_without_stack();
            fiber.note_wait(reason, site);
            fiber.callback.keep(callback);
            if kernel.schedule.history.is_on() {
                kernel.schedule.history.note_wait(&fiber, &kernel.schedule.fibers);
            }
        }
        Handle::new(queue(Watch::adopt(kernel.clone(), fiber), self.start), receiver)
    }
}

/// Spawns fibers later, in the group and phase that one would have had when this was made.
pub(crate) struct Launcher<W> {
    runtime: Weak<Runtime<W>>,
    options: Options,
    site: Site,
}

impl<W> SchedulerRef<W> {
    #[track_caller]
    pub(crate) fn launcher(&self, mut options: Options) -> Launcher<W> {
        if let Some(group) = &options.group {
            group.expect_owner(self.runtime.kernel.inbox.address());
        }
        options.group = options.group.or_else(|| self.callers_group());
        options.phase = options.phase.or(self.caller.as_ref().map(|caller| caller.home()));
        Launcher { runtime: Rc::downgrade(&self.runtime), options, site: Location::caller() }
    }
}

impl<W> Launcher<W> {
    /// `None` once the scheduler has gone.
    pub fn launch<R>(&self, spawn: impl FnOnce(Launch<'_, W>) -> R) -> Option<R> {
        let runtime = self.runtime.upgrade()?;
        Some(spawn(Launch::new(&runtime, Origin::Outside, self.options.clone(), self.site)))
    }
}

#[inline(always)]
fn queue(watch: Watch, start: Phase) -> Watch {
    let FiberRef { kernel, fiber } = watch.fiber();
    if !fiber.status.has_ended() {
        kernel.schedule.make_ready(fiber, start, Cause::Wake);
    }
    watch
}

/// Makes a fiber with a stack, and leaves it to the caller to list or start it.
///
/// # Safety
///
/// The fiber must end before anything that `body` borrows does.
#[inline(always)]
pub(super) unsafe fn create<W, Body>(runtime: &Rc<Runtime<W>>, birth: Birth, body: Body) -> Watch
where
    Body: FnOnce(&mut Cx<'_, W>) -> Result<(), Error>,
{
    let (fiber, stack) = runtime.kernel.create(birth);
    match stack {
        // SAFETY: the caller's promise is the one that `start` needs.
        Some(stack) => unsafe {
            if rules::needs_box::<Body>() {
                start(runtime, &fiber, stack, Box::new(body));
            } else {
                start(runtime, &fiber, stack, body);
            }
        },
        None => discard(body),
    }
    Watch::adopt(runtime.kernel.clone(), fiber)
}

/// # Safety
///
/// The fiber must end before anything that `body` borrows does.
#[inline(always)]
unsafe fn start<W>(
    runtime: &Rc<Runtime<W>>,
    fiber: &Fiber,
    stack: Stack,
    body: impl FnOnce(&mut Cx<'_, W>) -> Result<(), Error>,
) {
    // These shares keep the coroutine's own record alive, so one that has not ended
    // is never dropped.
    let runtime = runtime.clone();
    let own = fiber.clone();
    let bounds = stack.bounds();
    let size = stack.size();
    let root = move |yielder: &Yielder, why: Resume| {
        // No fiber is asked for a backtrace before it has started, so this is a cancellation.
        if why != Resume::Run {
            discard(body);
            return &Ending::Cancelled;
        }
        let shared = SchedulerRef { runtime, caller: Some(own) };
        let own = shared.caller.as_ref().expect("it has just been set");
        let view = FiberRef { kernel: &shared.runtime.kernel, fiber: own };
        let mut cx = Cx::new(Current::new(view, yielder, bounds), &shared);
        own.execution.note_cx((&raw const cx).addr());
        let error = match at_root(|| catch(|| body(&mut cx))) {
            Ok(Ok(())) if cx.current.was_stopped() => return &Ending::Cancelled,
            Ok(Ok(())) => return &Ending::Returned,
            Ok(Err(error)) => error,
            Err(payload) if payload.is::<Stop>() => return &Ending::Cancelled,
            Err(payload) => Error::panicked(payload),
        };
        own.fail(error);
        &Ending::Failed
    };
    // SAFETY: by the caller's promise, the body's borrows outlive the coroutine. The runtime has
    // none, since only a `W: 'static` can have one made.
    let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, root) };
    fiber.execution.start(coroutine, bounds.top(), size);
}
