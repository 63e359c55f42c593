//! One stack's memory, and the directory that finds it from an address.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::rc::{Rc, Weak};
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use super::cpu::stack_pointer;
use crate::label::Label;

/// The addresses that a stack covers, guard included. On the web, those of its first segment.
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

    /// How many bytes are in use. The caller is on this stack.
    #[inline(always)]
    pub fn depth(self) -> usize {
        cfg_select! {
            target_family = "wasm" => { super::sys::depth(self) }
            _ => { self.top() - stack_pointer() }
        }
    }
}

/// What is known of a stack, apart from its memory.
pub(super) struct Slot {
    pub bounds: Bounds,
    /// The usable size in bytes.
    pub size: usize,
    /// The fiber that uses the stack, or that used it last.
    pub label: RefCell<Label>,
}

type ByLimit = BTreeMap<usize, Weak<Slot>>;

/// One thread's stacks.
struct Directory {
    all: RefCell<ByLimit>,
    /// While `all` is being changed, the stack that the change runs on. That is
    /// the only one that can overflow meanwhile.
    editor: Cell<Option<Rc<Slot>>>,
}

thread_local! {
    /// It has no destructor, because the first use of a thread-local that has
    /// one may allocate, and a signal handler reads this.
    static DIRECTORY: ManuallyDrop<Directory> = const {
        ManuallyDrop::new(Directory { all: RefCell::new(BTreeMap::new()), editor: Cell::new(None) })
    };
}

fn edit_directory(change: impl FnOnce(&mut ByLimit)) {
    DIRECTORY.with(|directory| {
        directory.editor.set(Slot::at(stack_pointer()));
        let mut all = directory.all.borrow_mut();
        // A fault handler must see the editor and the borrow for the whole change.
        compiler_fence(SeqCst);
        change(&mut all);
        compiler_fence(SeqCst);
        drop(all);
        directory.editor.take();
    });
}

impl Slot {
    pub fn register(bounds: Bounds, size: usize) -> Rc<Self> {
        let label = RefCell::default();
        let slot = Rc::new(Self { bounds, size, label });
        edit_directory(|all| drop(all.insert(bounds.limit, Rc::downgrade(&slot))));
        slot
    }

    /// The stack of this thread that covers `address`. Does not allocate.
    pub fn at(address: usize) -> Option<Rc<Self>> {
        let candidate = DIRECTORY.with(|directory| {
            let editor = directory.editor.take();
            directory.editor.set(editor.clone());
            editor.or_else(|| {
                directory.all.try_borrow().ok()?.range(..=address).next_back()?.1.upgrade()
            })
        });
        candidate.filter(|slot| slot.bounds.contains(address))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        edit_directory(|all| {
            all.remove(&self.bounds.limit);
            if all.is_empty() {
                // An emptied map keeps a node, which nothing else would free.
                *all = BTreeMap::new();
            }
        });
    }
}
