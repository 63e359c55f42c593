//! A ring of notes on what has happened to fibers.
//!
//! 1. While it is off, a turn tests one flag, as it suspends. Wake-ups test it once for a batch.
//! 2. A fiber that waits for the next frame at the same line again is still in one wait. So a
//!    plain turn makes no note, and tests no flag.
//! 3. A note holds no fiber, no group and nothing of the user's, so dropping one runs no code.
//! 4. The cards and texts of a note that leaves the ring are used again.

mod note;

use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::rc::Rc;

pub(crate) use note::{Because, Note, Waking, What, Why};

use super::fibers::Fibers;
use super::ids::FiberId;
use super::record::{Card, Fiber, Reason, Record, Status, Subject};
use crate::label::Site;
use crate::time::Nanos;

/// A note keeps this many bytes of a name, a group's path or an error.
const LONGEST_TEXT: usize = 512;

#[derive(Default)]
pub(crate) struct History {
    is_on: Cell<bool>,
    /// The fiber whose turn it is. The run loop keeps it only if the history is on, or turns are
    /// observed.
    actor: Cell<Option<FiberId>>,
    frame: Cell<u64>,
    /// The real time of all frames so far. Unlike the clocks, it never goes back.
    elapsed: Cell<Nanos>,
    /// The same in milliseconds, which wrap around.
    stamp: Cell<u32>,
    ring: RefCell<Ring>,
}

#[derive(Default)]
struct Ring {
    notes: Vec<Note>,
    /// The position of the oldest. It is zero until the ring is full.
    oldest: usize,
    capacity: usize,
    cards: Spares<Card>,
    texts: Spares<String>,
}

/// Allocations that nobody shares any more.
#[derive(Default)]
struct Spares<T>(Vec<Rc<T>>);

impl<T: Default> Spares<T> {
    fn make(&mut self, fill: impl FnOnce(&mut T)) -> Rc<T> {
        let mut value = self.0.pop().unwrap_or_default();
        fill(Rc::get_mut(&mut value).expect("a spare is not shared"));
        value
    }

    #[inline(always)]
    fn give_back(&mut self, value: Option<Rc<T>>) {
        if let Some(value) = value.filter(|value| Rc::strong_count(value) == 1) {
            self.0.push(value);
        }
    }
}

/// Writes to a string until that is as long as a note keeps.
pub(crate) struct Bounded<'a>(pub &'a mut String);

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = LONGEST_TEXT.saturating_sub(self.0.len());
        self.0.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() <= room { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Time and turns.
impl History {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on.get()
    }

    pub fn begin_frame(&self, frame: u64, length: Nanos) {
        self.frame.set(frame);
        self.elapsed.update(|elapsed| elapsed.saturating_add(length));
        self.stamp.set((self.elapsed.get() / 1_000_000) as u32);
    }

    pub fn elapsed(&self) -> Nanos {
        self.elapsed.get()
    }

    /// What a wait stores, so that it can tell its age.
    #[inline(always)]
    pub fn stamp(&self) -> u32 {
        self.stamp.get()
    }

    pub fn age(&self, stamp: u32) -> Nanos {
        Nanos::from(self.stamp().wrapping_sub(stamp)) * 1_000_000
    }

    /// Gives the one before.
    #[inline(always)]
    pub fn replace_actor(&self, actor: Option<FiberId>) -> Option<FiberId> {
        self.actor.replace(actor)
    }

    pub fn actor_id(&self) -> Option<FiberId> {
        self.actor.get()
    }

    /// The fiber may have just ended.
    pub(super) fn actor(&self, fibers: &Fibers) -> Option<Rc<Card>> {
        fibers.get(self.actor_id()?).card()
    }
}

/// The ring.
impl History {
    /// Keeps the latest notes that fit. Every live fiber must then be given a card.
    pub fn resize(&self, capacity: usize) {
        let mut old = self.notes();
        let mut notes = Vec::with_capacity(capacity);
        notes.extend(old.drain(old.len().saturating_sub(capacity)..));
        self.ring.replace(Ring { notes, capacity, ..Ring::default() });
        self.is_on.set(capacity > 0);
    }

    /// Oldest first.
    pub fn notes(&self) -> Vec<Note> {
        let ring = self.ring.borrow();
        let (newer, older) = ring.notes.split_at(ring.oldest);
        [older, newer].concat()
    }

    pub fn give_card(&self, fiber: &Record, fill: impl FnOnce(&mut Card)) {
        let cards = &mut self.ring.borrow_mut().cards;
        cards.give_back(fiber.extras().card.take());
        fiber.extras().card.set(Some(cards.make(fill)));
    }

    /// `text` may run user code.
    pub fn text(&self, text: impl fmt::Display) -> Rc<String> {
        let mut kept = self.ring.borrow_mut().texts.make(String::clear);
        let mut buffer = Bounded(Rc::get_mut(&mut kept).expect("it is new"));
        crate::error::discard(crate::error::catch(|| write!(buffer, "{text}")));
        kept
    }

    /// A note with no cause, about the present moment.
    #[inline(always)]
    pub fn draft(&self, fiber: &Record, what: What, site: Option<Site>) -> Note {
        let fiber = fiber.card().unwrap_or_default();
        Note {
            frame: self.frame.get(),
            time: self.elapsed(),
            fiber,
            what,
            site,
            by: None,
            text: None,
        }
    }

    #[inline(always)]
    pub fn add(&self, note: Note) {
        let ring = &mut *self.ring.borrow_mut();
        if ring.notes.len() < ring.capacity {
            return ring.notes.push(note);
        }
        let Some(place) = ring.notes.get_mut(ring.oldest) else { return };
        let Note { fiber, by, text, .. } = std::mem::replace(place, note);
        ring.oldest = if ring.oldest + 1 == ring.capacity { 0 } else { ring.oldest + 1 };
        ring.cards.give_back(Some(fiber));
        ring.cards.give_back(by);
        ring.texts.give_back(text);
    }
}

/// Notes that the schedule makes. The history must be on.
impl History {
    /// For a fiber that is about to suspend.
    #[cold]
    #[inline(never)]
    pub(super) fn note_wait(&self, fiber: &Record, fibers: &Fibers) {
        if fiber.reason() != Reason::Wait {
            return self.add(self.draft_plain_wait(fiber));
        }
        // A `Wait` that looks once a frame suspends many times.
        if fiber.extras().wait.mark_as_noted() {
            self.add(self.draft_wait(fiber, fibers));
        }
    }

    #[inline(always)]
    fn draft_plain_wait(&self, fiber: &Record) -> Note {
        self.draft(fiber, What::Waits(fiber.reason().describe(), None), fiber.site())
    }

    #[inline(never)]
    pub(super) fn draft_wait(&self, fiber: &Record, fibers: &Fibers) -> Note {
        if fiber.reason() != Reason::Wait {
            return self.draft_plain_wait(fiber);
        }
        let wait = &fiber.extras().wait;
        let mut origin = None;
        fiber.visit_sources(|source| _ = origin.get_or_insert(source.origin));
        let awaited = match wait.subject() {
            Some(Subject::Fiber(key)) => fibers.find(key).and_then(|it| it.card()),
            _ => None,
        };
        Note {
            by: awaited,
            ..self.draft(fiber, What::Waits(wait.description(), origin), fiber.site())
        }
    }

    /// For before the fiber is queued. One that is on its way already is left out.
    #[cold]
    #[inline(never)]
    pub(super) fn note_wake(&self, fiber: &Record, waking: Waking, fibers: &Fibers) {
        let is_asleep = matches!(
            fiber.status.get(),
            Status::Parked | Status::NextFrame(..) | Status::Held { is_owed: false, .. }
        );
        if is_asleep || waking != Waking::Waker {
            fiber.extras().wait.mark_as_unnoted();
            let by = (waking == Waking::Waker).then(|| self.actor(fibers)).flatten();
            self.add(Note { by, ..self.draft(fiber, What::Woken(waking), fiber.site()) });
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn note_scope(&self, fiber: &Record, why: &'static Why, fibers: &Fibers) {
        let by = why.link.and_then(|_| self.actor(fibers));
        self.add(Note { by, ..self.draft(fiber, What::CutShort(why), fiber.site()) });
    }

    /// For before the fiber and its descendants are marked.
    #[cold]
    #[inline(never)]
    pub(super) fn note_cancel(&self, top: &Fiber, because: Because<'_>, fibers: &Fibers) {
        let Because { why, site, group } = because;
        let by = why.link.and_then(|_| self.actor(fibers));
        let text = group.map(|name| self.text(name));
        self.add(Note { by, text, ..self.draft(top, What::Cancelled(why), site) });
        fibers.walk(top, |fiber| {
            let is_new = !fiber.stops.is_cancelled();
            if is_new && fiber.id() != top.id() {
                self.add(self.draft(fiber, What::Cancelled(&Why::WITH_PARENT), None));
            }
            is_new
        });
    }
}
