//! Closures that the run loop calls once a frame, with no switch of stacks.
//!
//! At scale the cost of a resume is the touch of a cold stack. So a waiting
//! fiber moves its per-frame closure into its record, and is resumed only when
//! the closure is done. A fiber that is nothing but a callback needs no stack.
#![allow(unsafe_code)]

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use crate::error::{Payload, abort, catch};
use crate::scheduler::phase::Phase;
use crate::time::{Clock, Deadline};

/// What a callback is told of its fiber.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    pub time: u64,
    pub frames: u64,
    pub delta: f32,
    pub home: Phase,
    /// Whether nobody would see the frames before its end, so that it can sleep until then.
    pub may_jump: bool,
}

impl Moment {
    /// `clock` must be one of the two that the home phase has.
    #[inline]
    pub fn now(&self, clock: Clock) -> u64 {
        if clock.counts() { self.frames } else { self.time }
    }
}

/// When a callback wants its next call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Again {
    NextFrame,
    /// As a woken fiber.
    InThisRun,
    AtItsEnd,
    Never,
}

pub(crate) trait Callback {
    fn call(&mut self, moment: &Moment) -> Again;

    /// When it will be done, if that is known.
    fn end(&self) -> Option<Deadline> {
        None
    }
}

impl<C: Callback> Callback for Box<C> {
    fn call(&mut self, moment: &Moment) -> Again {
        C::call(self, moment)
    }

    fn end(&self) -> Option<Deadline> {
        C::end(self)
    }
}

/// A callback that is too large to move, and stays on its fiber's stack.
struct Borrowed<'a, C>(&'a mut C);

impl<C: Callback> Callback for Borrowed<'_, C> {
    fn call(&mut self, moment: &Moment) -> Again {
        self.0.call(moment)
    }

    fn end(&self) -> Option<Deadline> {
        self.0.end()
    }
}

type Storage = MaybeUninit<[u64; 9]>;

const fn fits<C>() -> bool {
    size_of::<C>() <= size_of::<Storage>() && align_of::<C>() <= align_of::<Storage>()
}

/// What the slot knows of its callback's type. Each takes the storage.
struct Methods {
    size: usize,
    call: unsafe fn(*mut Storage, &Moment) -> Again,
    end: unsafe fn(*mut Storage) -> Option<Deadline>,
    drop: unsafe fn(*mut Storage),
}

/// Stands in while the callback is in use, so that nothing else can reach it.
const BUSY: &Methods =
    &Methods { size: 0, call: |_, _| misuse(), end: |_| None, drop: |_| misuse() };

#[cold]
fn misuse() -> ! {
    abort(format_args!("a callback was used during its own call; this is a bug in Sinew"))
}

#[repr(C)]
pub(crate) struct CallbackSlot {
    /// Set exactly while `storage` holds a callback: to its type's, or to `BUSY`.
    methods: Cell<Option<&'static Methods>>,
    storage: UnsafeCell<Storage>,
}

impl Default for CallbackSlot {
    fn default() -> Self {
        Self { methods: Cell::new(None), storage: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

impl CallbackSlot {
    #[inline(always)]
    pub fn is_set(&self) -> bool {
        self.methods.get().is_some()
    }

    /// Whether the callback goes on into the next cache line.
    pub fn is_large(&self) -> bool {
        let room = 64 - self.storage.get().addr() % 64;
        self.methods.get().is_some_and(|methods| methods.size > room)
    }

    /// Keeps a callback until `clear`.
    #[inline]
    pub fn keep<C: Callback + 'static>(&self, callback: C) {
        // SAFETY: it borrows nothing.
        unsafe { if fits::<C>() { self.set(callback) } else { self.set(Box::new(callback)) } }
    }

    /// Holds a callback that may borrow, for the length of `during`. Afterwards
    /// it is given back, unless `during` unwinds.
    ///
    /// If the caller's stack is leaked meanwhile, then so is its scheduler, and
    /// nothing calls the callback again.
    #[inline(always)]
    pub fn lend<C: Callback>(&self, mut callback: C, during: impl FnOnce()) -> C {
        struct Clear<'a>(&'a CallbackSlot);

        impl Drop for Clear<'_> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }

        let clear = Clear(self);
        if !fits::<C>() {
            // SAFETY: `clear` ends the borrow before `callback` is moved or dropped.
            unsafe { self.set(Borrowed(&mut callback)) };
            during();
            drop(clear);
            return callback;
        }
        // SAFETY: the slot is empty again when this call ends, on either path.
        let methods = unsafe {
            self.set(callback);
            self.methods.get().map(std::ptr::from_ref)
        };
        during();
        std::mem::forget(clear);
        if self.methods.take().map(std::ptr::from_ref) != methods {
            misuse();
        }
        // SAFETY: the slot held a `C` that was not in use, and now counts as empty.
        unsafe { self.storage.get().cast::<C>().read() }
    }

    /// # Safety
    ///
    /// The slot must be emptied before anything that `callback` borrows ends.
    #[inline(always)]
    unsafe fn set<C: Callback>(&self, callback: C) {
        assert!(fits::<C>() && !self.is_set());
        // SAFETY: it fits, and the slot is empty.
        unsafe { self.storage.get().cast::<C>().write(callback) };
        self.methods.set(Some(&Methods {
            size: size_of::<C>(),
            // SAFETY: it is passed this storage while that holds a `C` that is not in use.
            call: |storage, moment| unsafe { (*storage.cast::<C>()).call(moment) },
            // SAFETY: as above.
            end: |storage| unsafe { (*storage.cast::<C>()).end() },
            // SAFETY: as above.
            drop: |storage| unsafe { storage.cast::<C>().drop_in_place() },
        }));
    }

    /// Calls the callback, which must be set, and stops a panic in it.
    #[inline(always)]
    pub fn call(&self, moment: &Moment) -> Result<Again, Payload> {
        let methods = self.methods.replace(Some(BUSY)).expect("a callback is set");
        // SAFETY: the methods are the callback's own, and `BUSY` keeps others out.
        let again = catch(|| unsafe { (methods.call)(self.storage.get(), moment) });
        self.methods.set(Some(methods));
        again
    }

    /// When it will be done, if that is known. This runs none of the user's code.
    pub fn end(&self) -> Option<Deadline> {
        // SAFETY: the methods are the callback's own, or `BUSY`'s, which do not look.
        unsafe { (self.methods.get()?.end)(self.storage.get()) }
    }

    /// Drops the callback, if there is one. That is user code, and may panic.
    pub fn clear(&self) {
        struct Empty<'a>(&'a CallbackSlot);

        impl Drop for Empty<'_> {
            fn drop(&mut self) {
                self.0.methods.set(None);
            }
        }

        let _empty = Empty(self);
        if let Some(methods) = self.methods.replace(Some(BUSY)) {
            // SAFETY: as in `call`. Afterwards the slot counts as empty.
            unsafe { (methods.drop)(self.storage.get()) }
        }
    }
}
