//! Spawns that other threads have asked for.
//!
//! A request waits here, typed, while its ticket goes through the inbox in order
//! with every other message.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::discard;
use crate::sync::Mutex;

type Request<Host> = Box<dyn FnOnce(&Host) + Send>;

struct Waiting<Host> {
    requests: HashMap<u64, Request<Host>>,
    tickets: u64,
}

/// `None` once the scheduler is gone.
pub(super) struct Requests<Host>(Arc<Mutex<Option<Waiting<Host>>>>);

impl<Host> Requests<Host> {
    /// Gives the ticket, unless the scheduler is gone.
    pub fn add(&self, request: Request<Host>) -> Option<u64> {
        let mut waiting = self.0.lock();
        let waiting = waiting.as_mut()?;
        waiting.tickets += 1;
        waiting.requests.insert(waiting.tickets, request);
        Some(waiting.tickets)
    }

    pub fn serve(&self, ticket: u64, host: &Host) {
        let request = self.0.lock().as_mut().and_then(|waiting| waiting.requests.remove(&ticket));
        if let Some(request) = request {
            request(host);
        }
    }

    pub fn close(&self) {
        let waiting = self.0.lock().take();
        discard(waiting);
    }
}

impl<Host> Default for Requests<Host> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(Waiting { requests: HashMap::new(), tickets: 0 }))))
    }
}

impl<Host> Clone for Requests<Host> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
