//! What sets off a transition.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;

use crate::emitter::{Emitter, Hook, Latch, Subscription};
use crate::names::Origin;

/// What can [set off a transition](crate::TransitionFrom::on_event), with a payload `T`:
/// an [`Emitter`], a [`Subscription`] or a [`Latch`].
///
/// This trait is sealed.
pub trait Event<T>: Sealed<T> {}

impl<T: Clone + Send + 'static> Event<T> for Emitter<T> {}
impl<T: Send + 'static> Event<T> for Subscription<T> {}
impl<T: Clone + Send + 'static> Event<T> for Latch<T> {}

/// It cannot be named outside the crate.
pub trait Sealed<T> {
    fn source(&self) -> BoxedSource<T>;
}

/// Nor can this.
pub struct BoxedSource<T>(pub(super) Box<dyn Source<T>>, pub(super) Origin);

/// Where one transition gets its events.
pub(super) trait Source<T> {
    /// Listens until `close`, and wakes `alert` at the next event, or at each.
    fn open(&mut self, alert: &Waker);

    fn close(&mut self);

    /// The next event that this transition has not had.
    fn take(&mut self) -> Option<T>;

    /// Disregards the events that are not kept.
    fn forget(&mut self) {}
}

/// Ends a source's listening when dropped.
type Listening = Option<Box<dyn Send>>;

/// An emitter. It keeps the first firing since the transition last looked.
pub(super) struct Firings<Payload, T> {
    emitter: Emitter<Payload>,
    keep: fn(&Payload) -> T,
    first: Arc<Mutex<Option<T>>>,
    hook: Option<Hook<Payload>>,
}

impl<Payload, T> Firings<Payload, T> {
    pub fn new(emitter: &Emitter<Payload>, keep: fn(&Payload) -> T) -> Self {
        Self { emitter: emitter.clone(), keep, first: Arc::default(), hook: None }
    }
}

impl<Payload: 'static, T: Send + 'static> Source<T> for Firings<Payload, T> {
    fn open(&mut self, alert: &Waker) {
        if self.hook.is_some() {
            return;
        }
        let first = self.first.clone();
        let keep = self.keep;
        let alert = alert.clone();
        self.hook = Some(self.emitter.hook(move |payload| {
            // It is dropped outside the lock, if it is not the first.
            let mut kept = Some(keep(payload));
            let mut place = first.lock();
            *place = place.take().or_else(|| kept.take());
            drop(place);
            alert.wake_by_ref();
            true
        }));
    }

    fn close(&mut self) {
        self.hook = None;
        self.forget();
    }

    fn take(&mut self) -> Option<T> {
        self.first.lock().take()
    }

    fn forget(&mut self) {
        self.take();
    }
}

impl<T: Clone + Send + 'static> Sealed<T> for Emitter<T> {
    fn source(&self) -> BoxedSource<T> {
        BoxedSource(Box::new(Firings::new(self, T::clone)), self.origin().clone())
    }
}

struct Unread<T>(Subscription<T>, Listening);

impl<T: Send + 'static> Source<T> for Unread<T> {
    fn open(&mut self, alert: &Waker) {
        self.1 = Some(Box::new(self.0.watch(alert.clone())));
    }

    fn close(&mut self) {
        self.1 = None;
    }

    fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}

impl<T: Send + 'static> Sealed<T> for Subscription<T> {
    fn source(&self) -> BoxedSource<T> {
        BoxedSource(Box::new(Unread(self.share(), None)), self.origin())
    }
}

/// A latch. It is one event for each time that the transition is opened.
struct Latched<T> {
    latch: Latch<T>,
    is_taken: bool,
    listening: Listening,
}

impl<T: Clone + Send + 'static> Source<T> for Latched<T> {
    fn open(&mut self, alert: &Waker) {
        let watch = || Box::new(self.latch.watch(alert.clone())) as _;
        self.listening = (!self.latch.has_fired()).then(watch);
    }

    fn close(&mut self) {
        self.is_taken = false;
        self.listening = None;
    }

    fn take(&mut self) -> Option<T> {
        let value = (!self.is_taken).then(|| self.latch.get())??;
        self.is_taken = true;
        Some(value)
    }
}

impl<T: Clone + Send + 'static> Sealed<T> for Latch<T> {
    fn source(&self) -> BoxedSource<T> {
        let source = Latched { latch: self.clone(), is_taken: false, listening: None };
        BoxedSource(Box::new(source), self.origin().clone())
    }
}

/// The payload of the event that a transition heard last.
///
/// It cannot be named outside the crate. Only a transition that has one can be given a reader.
pub struct Payload<T>(pub(super) Rc<Cell<Option<T>>>);

/// A source, with its payload put where a reader will find it.
pub(super) struct WithoutPayload<T>(pub Box<dyn Source<T>>, pub Payload<T>);

impl<T> Source<()> for WithoutPayload<T> {
    fn open(&mut self, alert: &Waker) {
        self.0.open(alert);
    }

    fn close(&mut self) {
        self.0.close();
    }

    fn take(&mut self) -> Option<()> {
        self.0.take().map(|payload| self.1.0.set(Some(payload)))
    }

    fn forget(&mut self) {
        self.0.forget();
    }
}
