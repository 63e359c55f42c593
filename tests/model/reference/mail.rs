//! What another thread does is taken in when the next phase starts.

use super::firings::Thread;
use super::state::State;
use crate::trace::FiberId;

pub enum Letter {
    /// For a fiber, if it is still in the wait with this number.
    Wake(FiberId, usize),
    Scope(usize),
}

impl State {
    pub fn fire_elsewhere(&mut self, emitter: usize) {
        self.firings[emitter] += 1;
        for waiter in self.log_firing(emitter, Thread::Other) {
            self.mail.push(Letter::Wake(waiter, self.fibers[waiter].waits_ended));
        }
        let scopes = self.listeners(emitter);
        self.mail.extend(scopes.into_iter().map(Letter::Scope));
    }

    /// No firing overtakes another on its way to an `interruptible`.
    pub fn take_in_mail_for(&mut self, scope: usize) {
        let is_for_it = |it: &mut Letter| matches!(it, Letter::Scope(number) if *number == scope);
        for _ in 0..self.mail.extract_if(.., is_for_it).count() {
            self.fire_scope(scope);
        }
    }

    pub fn take_in_mail(&mut self) {
        for letter in std::mem::take(&mut self.mail) {
            match letter {
                Letter::Wake(id, wait) if self.fibers[id].waits_ended == wait => self.wake(id),
                Letter::Wake(..) => {}
                Letter::Scope(number) => self.fire_scope(number),
            }
        }
    }
}
