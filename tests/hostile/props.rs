//! Small things that the cases share.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use sinew::{Cx, Yielder};

use crate::rig::{OnDrop, Rig};

/// Never returns, unless by an unwind.
pub fn sleep<W>(cx: &mut Cx<W>) {
    cx.wait_seconds(f32::INFINITY);
}

/// Sleeps with `_local` on the fiber's stack.
pub fn sleep_holding<W, T>(cx: &mut Cx<W>, _local: T) {
    sleep(cx);
}

/// Yields with `_local` on the generator's stack.
pub fn yield_holding<T>(y: &mut Yielder<(), ()>, _local: T) {
    y.yield_(());
}

/// A predicate that owns `value` and never holds.
pub fn never_holding<W, T>(value: T) -> impl FnMut(&W) -> bool {
    move |_| {
        let _held = &value;
        false
    }
}

/// Runs `code`, and gives the payload of its unwind.
pub fn swallow<T>(code: impl FnOnce() -> T) -> Option<Box<dyn Any + Send>> {
    catch_unwind(AssertUnwindSafe(code)).err()
}

/// A log for code that has no world.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    pub fn say(&self, text: impl ToString) {
        self.0.borrow_mut().push(text.to_string());
    }

    /// A value that says `text` when it is dropped.
    pub fn on_drop(&self, text: &'static str) -> OnDrop<impl FnMut() + use<>> {
        let log = self.clone();
        OnDrop(move || log.say(text))
    }

    /// Takes the log so far, joined by spaces.
    pub fn take(&self) -> String {
        self.0.take().join(" ")
    }
}

/// Panics when dropped.
#[derive(Debug)]
pub struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("bang");
    }
}

/// Takes what the error handler has been told, as text.
pub fn errors(rig: &Rig) -> Vec<String> {
    rig.failures().iter().map(|failure| failure.error().to_string()).collect()
}

/// Polls a future that is not ready, with a waker that calls `on_wake`.
pub fn poll_with(future: &mut (impl Future + Unpin), on_wake: fn()) {
    struct Call(fn());

    impl Wake for Call {
        fn wake(self: Arc<Self>) {
            self.0();
        }
    }

    let waker = Waker::from(Arc::new(Call(on_wake)));
    assert!(Pin::new(future).poll(&mut Context::from_waker(&waker)).is_pending());
}
