//! Small things that the cases share.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use sinew::Cx;

use crate::rig::{OnDrop, Rig};

/// Never returns, unless by an unwind.
pub fn sleep<W>(cx: &mut Cx<W>) {
    cx.wait_seconds(f32::INFINITY);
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
