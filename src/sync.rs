//! The primitives that cross threads, or loom's models of them.
//!
//! State that two threads share takes its lock, atomic or channel from here, so
//! that `.ci/loom` checks the real code. `Arc` is not here: loom's has no `Weak`.

#[cfg(not(sinew_loom))]
pub(crate) use {
    crossbeam_channel::{Receiver, Sender, unbounded},
    parking_lot::{Mutex, MutexGuard},
    std::{sync::atomic, thread_local},
};

#[cfg(sinew_loom)]
pub(crate) use {
    loom::{sync::MutexGuard, sync::atomic, thread_local},
    model::{Mutex, Receiver, Sender, unbounded},
};

#[cfg(not(sinew_loom))]
type InnerCondvar = parking_lot::Condvar;
#[cfg(sinew_loom)]
type InnerCondvar = loom::sync::Condvar;

pub(crate) struct Condvar(InnerCondvar);

impl Condvar {
    pub fn new() -> Self {
        Self(InnerCondvar::new())
    }

    /// It may return for no reason. Under loom, no timeout ever runs out.
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Option<std::time::Duration>,
    ) -> MutexGuard<'a, T> {
        cfg_select! {
            sinew_loom => {
                _ = timeout;
                self.0.wait(guard).expect("no lock is held across a panic")
            }
            _ => {
                let mut guard = guard;
                match timeout {
                    Some(timeout) => _ = self.0.wait_for(&mut guard, timeout),
                    None => self.0.wait(&mut guard),
                }
                guard
            }
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Differs between any two threads that are alive, and is never zero. It is cheaper than a
/// `ThreadId`.
#[cfg_attr(not(feature = "subsecond_0_7"), inline)]
#[cfg_attr(feature = "subsecond_0_7", inline(never))]
pub(crate) fn this_thread() -> usize {
    thread_local! {
        #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro takes no `const`")]
        static MARK: u8 = 0;
    }
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// Starts a thread that nobody joins.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn spawn_thread(
    name: String,
    code: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    #[cfg(not(sinew_loom))]
    let builder = std::thread::Builder::new();
    // Loom counts in words, and its default is too small for a debug build.
    #[cfg(sinew_loom)]
    let builder = loom::thread::Builder::new().stack_size(32 * 1024);
    builder.name(name).spawn(code).map(drop)
}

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
