//! What sets off a wired transition.

use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;

use crate::emitter::{Emitter, Hook, Latch, Subscription};

/// What can [set off a transition](crate::TransitionFrom::on_event), with a payload `T`:
/// an [`Emitter`], a [`Subscription`] or a [`Latch`].
///
/// This trait is sealed.
pub trait Event<T>: sealed::Event<T> {}

impl<T: Clone + Send + 'static> Event<T> for Emitter<T> {}
impl<T: Send + 'static> Event<T> for Subscription<T> {}
impl<T: Clone + Send + 'static> Event<T> for Latch<T> {}

mod sealed {
    use std::task::Waker;

    pub trait Event<T> {
        fn source(&self) -> Box<dyn Source<T>>;
    }

    /// Where one wire gets its events.
    pub trait Source<T> {
        /// Listens until `close`, and wakes `alert` at the next event, or at each.
        fn open(&mut self, alert: Waker);

        fn close(&mut self);

        /// The next event that this wire has not had.
        fn take(&mut self) -> Option<T>;

        /// Disregards the events that are not kept.
        fn forget(&mut self) {}
    }
}

pub(super) use sealed::Source;

/// Ends a source's listening when dropped.
type Listening = Option<Box<dyn Send>>;

/// An emitter. It keeps the first firing since the wire last looked.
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
    fn open(&mut self, alert: Waker) {
        if self.hook.is_none() {
            let (first, keep) = (self.first.clone(), self.keep);
            self.hook = Some(self.emitter.hook(move |payload| {
                let mut kept = Some(keep(payload));
                let mut place = first.lock();
                *place = place.take().or_else(|| kept.take());
                drop(place);
                alert.wake_by_ref();
                true
            }));
        }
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

impl<T: Clone + Send + 'static> sealed::Event<T> for Emitter<T> {
    fn source(&self) -> Box<dyn Source<T>> {
        Box::new(Firings::new(self, T::clone))
    }
}

struct Unread<T>(Subscription<T>, Listening);

impl<T: Send + 'static> Source<T> for Unread<T> {
    fn open(&mut self, alert: Waker) {
        self.1 = Some(Box::new(self.0.watch(alert)));
    }

    fn close(&mut self) {
        self.1 = None;
    }

    fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}

impl<T: Send + 'static> sealed::Event<T> for Subscription<T> {
    fn source(&self) -> Box<dyn Source<T>> {
        Box::new(Unread(self.share(), None))
    }
}

/// A latch. It is one event for each time that the wire is opened.
struct Latched<T> {
    latch: Latch<T>,
    is_taken: bool,
    listening: Listening,
}

impl<T: Clone + Send + 'static> Source<T> for Latched<T> {
    fn open(&mut self, alert: Waker) {
        self.listening = (!self.latch.has_fired()).then(|| Box::new(self.latch.watch(alert)) as _);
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

impl<T: Clone + Send + 'static> sealed::Event<T> for Latch<T> {
    fn source(&self) -> Box<dyn Source<T>> {
        Box::new(Latched { latch: self.clone(), is_taken: false, listening: None })
    }
}

/// A source, and what is done with its payload.
pub(super) trait Listener<W> {
    fn open(&mut self, alert: Waker);
    fn close(&mut self);
    fn forget(&mut self);
    /// Takes the next event, and says whether there was one.
    fn hear(&mut self) -> bool;
    /// Passes on the payload of the event that was heard last.
    fn deliver(&mut self, world: &mut W);
}

type Reader<W, T> = Box<dyn FnMut(&mut W, T)>;

pub(super) struct Reading<W, T> {
    source: Box<dyn Source<T>>,
    heard: Option<T>,
    pub reader: Option<Reader<W, T>>,
}

impl<W, T> Reading<W, T> {
    pub fn new(source: Box<dyn Source<T>>) -> Self {
        Self { source, heard: None, reader: None }
    }

    pub fn of(event: &impl Event<T>) -> Self {
        Self::new(event.source())
    }
}

impl<W, T> Listener<W> for Reading<W, T> {
    fn open(&mut self, alert: Waker) {
        self.source.open(alert);
    }

    fn close(&mut self) {
        self.source.close();
    }

    fn forget(&mut self) {
        self.source.forget();
    }

    fn hear(&mut self) -> bool {
        self.heard = self.source.take();
        self.heard.is_some()
    }

    fn deliver(&mut self, world: &mut W) {
        if let Some((payload, read)) = self.heard.take().zip(self.reader.as_mut()) {
            read(world, payload);
        }
    }
}
