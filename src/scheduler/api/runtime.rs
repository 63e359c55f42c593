//! The kernel, and the parts of a scheduler that it need not know of.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::context::ContextSlot;
use super::requests::Requests;
use super::world::{HasWorld, WorldSlot};
use crate::host::Workers;
use crate::scheduler::kernel::Kernel;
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
    pub workers: Workers,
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
}

impl<W> HasWorld for Runtime<W> {
    type World = W;

    #[inline(always)]
    fn slot(&self) -> &WorldSlot<W> {
        &self.world
    }
}
