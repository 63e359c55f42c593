//! One stack's memory, and the directory that finds it from an address.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::rc::{Rc, Weak};

use crate::label::Label;

/// The addresses that a stack covers, guard included.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub limit: usize,
    pub len: usize,
}

impl Bounds {
    #[inline(always)]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.limit) < self.len
    }

    #[inline(always)]
    pub fn top(self) -> usize {
        self.limit + self.len
    }
}

/// An address in the caller's frame.
#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

/// What is known of a stack, apart from its memory.
pub(super) struct Slot {
    pub bounds: Bounds,
    /// The usable size in bytes.
    pub size: usize,
    /// The fiber that uses the stack, or that used it last.
    pub label: RefCell<Label>,
}

thread_local! {
    /// This thread's stacks, by limit. It has no destructor, because the first
    /// use of a thread-local that has one may allocate, and a signal handler
    /// reads this.
    static DIRECTORY: ManuallyDrop<RefCell<BTreeMap<usize, Weak<Slot>>>> =
        const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
}

impl Slot {
    pub fn register(bounds: Bounds, size: usize) -> Rc<Self> {
        let label = RefCell::default();
        let slot = Rc::new(Self { bounds, size, label });
        DIRECTORY.with(|all| all.borrow_mut().insert(bounds.limit, Rc::downgrade(&slot)));
        slot
    }

    /// The stack of this thread that covers `address`. Does not allocate.
    pub fn at(address: usize) -> Option<Rc<Self>> {
        DIRECTORY.with(|all| {
            let slot = all.try_borrow().ok()?.range(..=address).next_back()?.1.upgrade()?;
            slot.bounds.contains(address).then_some(slot)
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        DIRECTORY.with(|all| {
            let mut all = all.borrow_mut();
            all.remove(&self.bounds.limit);
            if all.is_empty() {
                // An emptied map keeps a node, which nothing else would free.
                *all = BTreeMap::new();
            }
        });
    }
}
