//! The kernel, and the parts of a scheduler that it need not know of.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::context::ContextSlot;
use super::requests::Requests;
use super::world::{HasWorld, WorldSlot};
use crate::error::Error;
use crate::host::Workers;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::mail::Reporter;
use crate::scheduler::runner::Runner;
use crate::stack::controls::DEFAULT_SIZE;
use crate::time::Meter;

pub(crate) struct Runtime<W> {
    pub(super) world: WorldSlot<W>,
    pub(super) context: ContextSlot<W>,
    pub(super) kernel: Rc<Kernel>,
    pub(super) requests: Requests<Rc<Self>>,
    /// For fibers that ask for none.
    pub(super) stack_size: Cell<usize>,
    pub meter: RefCell<Meter>,
    pub workers: Workers<Reporter>,
    pub(super) shutdown_timeout: Cell<Duration>,
    /// The scripts that can be saved. Their type is of a layer above, so it has no name here.
    #[cfg(feature = "save")]
    pub scripts: std::cell::OnceCell<Rc<dyn std::any::Any>>,
}

impl<W: 'static> Runtime<W> {
    pub(super) fn new() -> Rc<Self> {
        let (world, requests, meter, workers) = Default::default();
        let runtime = Rc::new(Self {
            world,
            context: ContextSlot::default(),
            kernel: Kernel::new(),
            requests,
            stack_size: Cell::new(DEFAULT_SIZE),
            meter,
            workers,
            shutdown_timeout: Cell::new(Duration::from_secs(5)),
            #[cfg(feature = "save")]
            scripts: Default::default(),
        });
        let weak = Rc::downgrade(&runtime);
        runtime.kernel.on_spawn_request(move |ticket| {
            if let Some(runtime) = weak.upgrade() {
                runtime.requests.serve(ticket, &runtime);
            }
        });
        runtime
    }
}

impl<W> Runtime<W> {
    pub fn kernel(&self) -> &Rc<Kernel> {
        &self.kernel
    }

    /// Unwinds every fiber, and then waits for the jobs. The caller has the right to run fibers.
    pub(super) fn shut_down(&self) {
        Runner(&self.kernel).shut_down(|| {
            let timeout = self.shutdown_timeout.get();
            for owner in self.workers.finish(timeout) {
                owner.report(Error::Limit(format!(
                    "its background job had not finished when shutdown had waited {timeout:?}, \
                     and will be cut off if the process ends; have the job stop once \
                     `Job::is_abandoned`, or wait longer with `Scheduler::set_shutdown_timeout`"
                )));
            }
        });
    }
}

impl<W> HasWorld for Runtime<W> {
    type World = W;

    #[inline(always)]
    fn slot(&self) -> &WorldSlot<W> {
        &self.world
    }
}
