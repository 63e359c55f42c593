//! The primitives that cross threads, or loom's models of them.
//!
//! State that two threads share takes its lock, atomic or channel from here, so
//! that `.ci/loom` checks the real code. `Arc` is not here: loom's has no `Weak`.

#[cfg(not(sinew_loom))]
pub(crate) use {
    crossbeam_channel::{Receiver, Sender, unbounded},
    parking_lot::Mutex,
    std::{sync::atomic, thread_local},
};

#[cfg(sinew_loom)]
pub(crate) use {
    loom::{sync::atomic, thread_local},
    model::{Mutex, Receiver, Sender, unbounded},
};

/// Loom's lock with parking_lot's signatures, and a channel with crossbeam's.
/// Loom's own channel has no `len`.
#[cfg(sinew_loom)]
mod model {
    use std::collections::VecDeque;
    use std::sync::Arc;

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
            self.0.lock().expect("no lock is held across a panic")
        }
    }

    /// `None` once the receiver is gone.
    type Queue<T> = Arc<Mutex<Option<VecDeque<T>>>>;

    pub struct Sender<T>(Queue<T>);
    pub struct Receiver<T>(Queue<T>);

    pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
        let queue = Arc::new(Mutex::new(Some(VecDeque::new())));
        (Sender(queue.clone()), Receiver(queue))
    }

    impl<T> Sender<T> {
        pub fn send(&self, message: T) -> Result<(), T> {
            let mut queue = self.0.lock();
            let Some(queue) = queue.as_mut() else {
                return Err(message);
            };
            queue.push_back(message);
            Ok(())
        }
    }

    impl<T> Receiver<T> {
        pub fn len(&self) -> usize {
            self.0.lock().as_ref().map_or(0, VecDeque::len)
        }

        pub fn try_recv(&self) -> Result<T, ()> {
            self.0.lock().as_mut().and_then(VecDeque::pop_front).ok_or(())
        }
    }

    impl<T> Drop for Receiver<T> {
        fn drop(&mut self) {
            let unread = self.0.lock().take();
            drop(unread);
        }
    }
}
