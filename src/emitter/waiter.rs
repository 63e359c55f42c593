//! A fiber's wait for a firing.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::rc::Rc;

use super::Emitter;
use super::feed::Feed;
use crate::cursors::{Cursor, Cursors, Move, Position};
use crate::scheduler::{FiberRef, WaiterId};
use crate::wait::items::{Wait, Waiting};

/// A wait on the fiber's cursor, and its place among the waiters. Dropping it gives up both.
pub(crate) struct Waiter<Borrowed: Borrow<Emitter<T>>, T> {
    emitter: Borrowed,
    /// Set while the cursor counts this wait.
    cursors: Option<Rc<Cursors>>,
    key: Option<WaiterId>,
    _payload: PhantomData<T>,
}

/// What a look at the log finds.
enum Found<T> {
    Payload(T),
    /// Others have yet to hear this firing too.
    Shared(u64, fn(&T) -> T),
    Nothing,
}

impl<Borrowed: Borrow<Emitter<T>>, T> Waiter<Borrowed, T> {
    fn new(emitter: Borrowed) -> Self {
        Self { emitter, cursors: None, key: None, _payload: PhantomData }
    }

    /// Lends the fiber's cursor, which counts this wait from now on.
    #[inline]
    fn with_cursor<R>(
        &mut self,
        fiber: FiberRef<'_>,
        user: impl FnOnce(&Feed<T>, &mut Cursor, &mut Option<WaiterId>) -> R,
    ) -> R {
        let feed = &self.emitter.borrow().feed;
        let borrowed = address_if_borrowed::<Emitter<T>>(&self.emitter);
        let is_new = self.cursors.is_none();
        let cursors = self.cursors.get_or_insert_with(|| fiber.cursors());
        let make = || fiber.take_callers_cursor(feed.id()).unwrap_or_else(|| feed.new_cursor());
        cursors.with(feed.id(), make, |cursor| {
            cursor.waits += u32::from(is_new);
            cursor.borrowed = borrowed;
            user(feed, cursor, &mut self.key)
        })
    }

    /// Inlined, this would give the user's function many landing pads, and each unwind through that
    /// would have to read their table.
    #[inline(never)]
    fn check<W>(&mut self, waiting: &mut Waiting<'_, W>) -> Option<T> {
        let payload = self.with_cursor(waiting.fiber, |feed, cursor, key| {
            let payload = hear(feed, &mut cursor.position, key, waiting)?;
            cursor.waits -= 1;
            Some(payload)
        })?;
        self.cursors = None;
        Some(payload)
    }
}

/// `None` if `holder` is the thing itself.
#[inline(always)]
pub(super) fn address_if_borrowed<T>(holder: &impl Borrow<T>) -> Option<NonZeroUsize> {
    let address = NonNull::from(holder.borrow()).addr();
    (address != NonNull::from(holder).addr()).then_some(address)
}

/// Gives the oldest firing that came before this turn, or else arranges a wake-up.
#[inline]
fn hear<W, T>(
    feed: &Feed<T>,
    position: &mut Position,
    key: &mut Option<WaiterId>,
    waiting: &mut Waiting<'_, W>,
) -> Option<T> {
    let is_first_look = position.turn_began.is_none();
    let found = feed.edit(|log| {
        // Without this, loops that answer each other could double their firings in every turn.
        let is_allowed = |is_new: bool| is_first_look || !is_new || waiting.fiber.spend_resume();
        let oldest = log.oldest_unheard(position);
        let Some(number) = oldest.filter(|&number| is_allowed(log.is_new_to_all(number))) else {
            log.skip_own_firings(position);
            log.add_waiter(key, || waiting.waker());
            if oldest.is_some() {
                waiting.fiber.check_again();
            } else if !position.kept.is_empty() {
                // Another thread has fired during this turn. A busy one must not prolong it.
                waiting.check_next_frame();
            }
            return Found::Nothing;
        };
        log.remove_waiter(key);
        if let Some(clone) = log.clone_if_shared(number) {
            return Found::Shared(number, clone);
        }
        let payload = log.lend(number);
        log.advance(position, number);
        Found::Payload(payload)
    });
    match found {
        Found::Payload(payload) => Some(payload),
        Found::Shared(number, clone) => {
            Some(feed.read(number, clone, |log| log.advance(position, number)))
        }
        Found::Nothing => None,
    }
}

impl<Borrowed: Borrow<Emitter<T>>, T> Drop for Waiter<Borrowed, T> {
    #[inline]
    fn drop(&mut self) {
        if self.cursors.is_some() {
            self.withdraw();
        }
    }
}

impl<Borrowed: Borrow<Emitter<T>>, T> Waiter<Borrowed, T> {
    #[inline(never)]
    fn withdraw(&mut self) {
        let Some(cursors) = self.cursors.take() else { return };
        let feed = &self.emitter.borrow().feed;
        cursors.with(
            feed.id(),
            || feed.new_cursor(),
            |cursor| {
                cursor.waits = cursor.waits.saturating_sub(1);
                feed.edit(|log| {
                    log.remove_waiter(&mut self.key);
                    log.apply(&mut cursor.position, Move::BeginTurn);
                });
            },
        );
    }
}

impl<W, T, Borrowed: Borrow<Emitter<T>>> Wait<W> for Waiter<Borrowed, T> {
    type Output = T;

    #[inline]
    fn begin(mut self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        move |waiting| self.check(waiting)
    }

    fn describe(&self) -> &'static str {
        AN_EMITTER
    }
}

pub(crate) const AN_EMITTER: &str = "an emitter";

impl<W, T> Wait<W> for &Emitter<T> {
    type Output = T;

    #[inline]
    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        Waiter::new(self).begin()
    }

    fn describe(&self) -> &'static str {
        AN_EMITTER
    }
}

impl<W, T> Wait<W> for Emitter<T> {
    type Output = T;

    #[inline]
    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        Waiter::new(self).begin()
    }

    fn describe(&self) -> &'static str {
        AN_EMITTER
    }
}

/// Saves.
#[cfg(feature = "save")]
impl<T> Emitter<T> {
    /// A wait that has begun, and has yet to hear `payloads`.
    pub(crate) fn waiter_with(&self, fiber: FiberRef<'_>, payloads: Vec<T>) -> Waiter<&Self, T> {
        let mut waiter = Waiter::new(self);
        waiter.with_cursor(fiber, |feed, Cursor { position, .. }, _| {
            feed.edit(|log| {
                log.apply(position, Move::BeginTurn);
                payloads.into_iter().for_each(|payload| log.restore(position, payload));
            });
        });
        waiter
    }

    /// Gives a suspended fiber a cursor that no wait is on, as an arm does when it ends.
    pub(crate) fn pass_to(&self, fiber: FiberRef<'_>, payloads: Vec<T>, is_paused: bool) {
        let feed = &self.feed;
        let fill = |Cursor { position, .. }: &mut Cursor| {
            feed.edit(|log| {
                payloads.into_iter().for_each(|payload| log.restore(position, payload));
                log.apply(position, if is_paused { Move::Pause } else { Move::Unpause });
            });
        };
        fiber.cursors().with(feed.id(), || feed.new_cursor(), fill);
    }

    /// Maps each firing that a suspended fiber has yet to hear. Says too whether a pause keeps it
    /// from hearing any more.
    pub(crate) fn map_unheard<R>(
        &self,
        cursors: &Cursors,
        map: impl Fn(&T) -> R,
    ) -> (Vec<R>, bool) {
        let feed = &self.feed;
        let unheard = |Cursor { position, .. }: &mut Cursor| {
            (feed.edit(|log| log.unheard(position)), position.next.is_none())
        };
        let (numbers, is_paused) = cursors.with(feed.id(), || feed.new_cursor(), unheard);
        (numbers.into_iter().map(|number| feed.read(number, &map, |_| ())).collect(), is_paused)
    }
}
