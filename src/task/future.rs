//! Async, both ways: fibers wait for futures, and handles and tasks are futures.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use super::Task;
use crate::error::Error;
use crate::scheduler::{Cx, Handle, Sleeper, Waker};
use crate::sync::Mutex;
use crate::wait::Described;

#[derive(Clone, Copy, PartialEq)]
enum Polling {
    No,
    Yes,
    AndWoken,
}

/// A fiber's waker, as a future's.
struct Bridge {
    waker: Waker,
    polling: Mutex<Polling>,
}

impl Wake for Bridge {
    fn wake(self: Arc<Self>) {
        let mut polling = self.polling.lock();
        if *polling == Polling::No {
            drop(polling);
            self.waker.wake();
        } else {
            *polling = Polling::AndWoken;
        }
    }
}

impl<W> Cx<'_, W> {
    /// Waits for a future. It is polled on this fiber's stack, and may be woken
    /// from any thread. Cancelling the fiber drops it.
    ///
    /// A future that is woken while it is being polled, as `yield_now` is, is
    /// polled again in the next frame. One that needs a runtime's context, such
    /// as a tokio socket, should be spawned there: wait for its `JoinHandle`.
    #[track_caller]
    pub fn wait_future<F: IntoFuture>(&mut self, future: F) -> F::Output {
        let mut future = pin!(future.into_future());
        let mut bridge = None;
        self.wait_for(Described::new("a future", |waiting| {
            let bridge: &Arc<Bridge> = bridge.get_or_insert_with(|| {
                Arc::new(Bridge { waker: waiting.waker(), polling: Mutex::new(Polling::No) })
            });
            *bridge.polling.lock() = Polling::Yes;
            let poll = future.as_mut().poll(&mut Context::from_waker(&bridge.clone().into()));
            if std::mem::replace(&mut *bridge.polling.lock(), Polling::No) == Polling::AndWoken {
                waiting.check_next_frame();
            }
            match poll {
                Poll::Ready(output) => Some(output),
                Poll::Pending => None,
            }
        }))
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let sleeper = Sleeper::Future(context.waker().clone());
        Self::check(&mut self.polled, sleeper).map_or(Poll::Pending, Poll::Ready)
    }
}

/// Something else must go on ticking the scheduler meanwhile.
impl<T: 'static> Future for Handle<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // Cloned first: it is user code, and could end the fiber.
        let sleeper = Sleeper::Future(context.waker().clone());
        let mut watcher = self.polled.take();
        let result = self.check(&mut watcher, || sleeper);
        self.polled.set(watcher);
        result.map_or(Poll::Pending, Poll::Ready)
    }
}
