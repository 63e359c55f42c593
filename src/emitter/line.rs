//! Fibers that wait, first come first served, for something that only one of them can have.
//!
//! Each new thing *calls* one fiber. A fiber keeps its place until it leaves, so one that is
//! called for nothing is still first.

use crate::collections::OrderedSlab;
use crate::scheduler::{WaiterId, Waker};

struct Place {
    /// `None` once it has been called.
    waker: Option<Waker>,
    arrival: u64,
}

#[derive(Default)]
pub(super) struct Line {
    places: OrderedSlab<WaiterId, Place>,
    /// All before this one have been called.
    front: Option<WaiterId>,
    arrivals: u64,
}

impl Line {
    /// Joins the line, or goes back to waiting in it.
    pub fn wait(&mut self, key: &mut Option<WaiterId>, waker: Waker) {
        let key = *key.get_or_insert_with(|| {
            self.arrivals += 1;
            self.places.push(Place { waker: None, arrival: self.arrivals })
        });
        let place = self.places.get_mut(key);
        place.waker = Some(waker);
        let arrival = place.arrival;
        if self.front.is_none_or(|front| arrival < self.places.get_mut(front).arrival) {
            self.front = Some(key);
        }
    }

    /// Joins the line as one that has been called.
    #[cfg(feature = "save")]
    pub fn join_as_called(&mut self) -> WaiterId {
        self.arrivals += 1;
        self.places.push(Place { waker: None, arrival: self.arrivals })
    }

    /// The waker of the first fiber that has not been called.
    pub fn call_next(&mut self) -> Option<Waker> {
        loop {
            let key = self.front?;
            self.front = self.places.after(key);
            if let Some(waker) = self.places.get_mut(key).waker.take() {
                return Some(waker);
            }
        }
    }

    /// Says whether it had been called.
    pub fn leave(&mut self, key: WaiterId) -> bool {
        if self.front == Some(key) {
            self.front = self.places.after(key);
        }
        self.places.remove(key).waker.is_none()
    }
}
