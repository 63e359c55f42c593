//! Waiters, listeners and other threads, as most of these tests need them.

use std::fmt::{Debug, Display};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use sinew::{Handle, Wait};

use crate::rig::{Instant, Rig, World, note};

/// How long a test waits for another thread before it fails instead of hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);

impl Rig {
    /// Spawns a fiber that waits once, then logs `name:output@frame`.
    pub fn waiter(
        &self,
        name: &'static str,
        wait: impl Wait<World, Output: Debug> + 'static,
    ) -> Handle<()> {
        self.spawn(move |cx| {
            let output = cx.wait_for(wait);
            note(cx, format!("{name}:{output:?}"));
        })
    }

    /// Steps until a fiber that depends on another thread returns.
    #[track_caller]
    pub fn result_of<T: 'static>(&mut self, fiber: Handle<T>) -> T {
        let began = Instant::now();
        while !fiber.is_finished() {
            assert!(began.elapsed() < PATIENCE, "it never ended:\n{}", self.snapshot());
            self.step();
            thread::yield_now();
        }
        fiber.take().unwrap().unwrap()
    }
}

/// Runs `code` to its end on another thread.
pub fn elsewhere<T: Send>(code: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(code).join().unwrap())
}

/// A log for listeners, which have no world. Clones are one log.
#[derive(Clone, Default)]
pub struct Heard(Arc<Mutex<Vec<String>>>);

impl Heard {
    pub fn say(&self, text: impl ToString) {
        self.0.lock().unwrap().push(text.to_string());
    }

    /// A listener that logs its name, then the payload.
    pub fn ear<T: Display>(&self, name: &'static str) -> impl Fn(&T) + Clone + Send + use<T> {
        let heard = self.clone();
        move |payload| heard.say(format!("{name}{payload}"))
    }

    /// Takes the log so far, joined by spaces.
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}
