//! The kernel, and the parts of a scheduler that it need not know of.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use super::context::ContextSlot;
use super::scheduler::Scheduler;
use super::world::{HasWorld, WorldSlot};
use crate::error::Error;
use crate::host::Workers;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::mail::{Recipient, Reporter};
use crate::scheduler::phase::Phase;
use crate::scheduler::run::{Driver, DriverSlot, Run};
use crate::scheduler::runner::Runner;
use crate::stack::controls::DEFAULT_SIZE;
use crate::time::Meter;

type Errand<W> = fn(&mut Scheduler<W>, &mut W);

pub(crate) struct Runtime<W> {
    pub(in crate::scheduler) world: WorldSlot<W>,
    pub(super) context: ContextSlot<W>,
    pub(super) kernel: Rc<Kernel>,
    pub(super) driver: DriverSlot,
    /// What a layer above does before each run of a phase, with the scheduler to itself.
    pub errand: Cell<Option<Errand<W>>>,
    /// For fibers that ask for none.
    pub(super) stack_size: Cell<usize>,
    pub meter: RefCell<Meter>,
    pub workers: Workers<Reporter>,
    pub(super) shutdown_timeout: Cell<Duration>,
}

/// How a message finds the runtime, since the kernel does not know the world's type.
struct Owner<W>(OnceCell<Weak<Runtime<W>>>);

impl<W> Default for Owner<W> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}

impl<W: 'static> Runtime<W> {
    pub(super) fn new() -> Rc<Self> {
        let runtime = Rc::new(Self {
            world: WorldSlot::default(),
            context: ContextSlot::default(),
            kernel: Kernel::new(),
            driver: RefCell::new(None),
            errand: Cell::new(None),
            stack_size: Cell::new(DEFAULT_SIZE),
            meter: RefCell::default(),
            workers: Workers::default(),
            shutdown_timeout: Cell::new(Duration::from_secs(5)),
        });
        runtime.kernel.extension::<Owner<W>>().0.get_or_init(|| Rc::downgrade(&runtime));
        runtime
    }

    /// `None` once the scheduler is gone.
    pub(super) fn of(recipient: &dyn Recipient) -> Option<Rc<Self>> {
        recipient.extensions().get::<Owner<W>>().0.get()?.upgrade()
    }
}

impl<W> Runtime<W> {
    pub fn kernel(&self) -> &Rc<Kernel> {
        &self.kernel
    }

    /// Has `driver` called in each run of a phase from now on.
    pub fn set_driver(&self, driver: Rc<dyn Driver>) {
        self.driver.replace(Some(driver));
    }

    /// The world must be lent.
    pub(super) fn run(&self, phase: Phase) {
        Run::phase(&self.kernel, &self.driver, phase);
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
