//! The notes of the history that need the whole kernel: cards, births, ends and errors.

use std::fmt::{Display, Write};

use smallvec::SmallVec;

use super::group::Group;
use super::history::{Bounded, Note, What, Why};
use super::ids::GroupId;
use super::kernel::Kernel;
use super::record::{Ending, Fiber, Reason};
use crate::label::Site;
use crate::names::Title;
use crate::time::Nanos;

/// A card names this many of the groups around its fiber.
const GROUPS_ON_A_CARD: usize = 8;

impl Kernel {
    pub fn keep_history(&self, capacity: usize) {
        self.schedule.history.resize(capacity);
        if capacity > 0 {
            self.all_fibers().for_each(|fiber| self.give_card(&fiber));
        }
    }

    /// Oldest first, and the time now.
    pub fn history(&self) -> (Vec<Note>, Nanos) {
        (self.schedule.history.notes(), self.schedule.history.elapsed())
    }

    /// A note of the wait that each fiber is in, dated back to when that began.
    pub fn present_waits(&self) -> impl Iterator<Item = Note> {
        let history = &self.schedule.history;
        let is_waiting = |it: &Fiber| !it.status.is_running() && it.reason() != Reason::Start;
        let fibers = history.is_on().then(|| self.all_fibers()).into_iter().flatten();
        fibers.filter(is_waiting).map(|fiber| {
            let note = history.draft_wait(&fiber, &self.schedule.fibers);
            Note { time: note.time.saturating_sub(history.age(fiber.waiting_since())), ..note }
        })
    }

    fn all_fibers(&self) -> impl Iterator<Item = Fiber> {
        self.groups.members_inner_first(GroupId::default(), &self.schedule)
    }

    /// An arm that has only its caller's name is shown without it.
    pub(super) fn write_title(&self, fiber: &Fiber, title: &mut Title) {
        title.function = fiber.function();
        title.is_arm = fiber.is_arm();
        title.given.clear();
        let part = fiber.extras_if_any().map(|extras| extras.part.borrow());
        let part = part.as_deref().filter(|part| !part.is_empty());
        fiber.with_name(|name| {
            let caller = self.schedule.fibers.caller(fiber);
            let is_inherited = caller.is_some_and(|it| it.with_name(|callers| callers == name));
            let mut given = Bounded(&mut title.given);
            _ = match (name, part) {
                (Some(name), Some(part)) => write!(given, "{name} / {part}"),
                (Some(name), None) if !is_inherited => given.write_str(name),
                _ => Ok(()),
            };
        });
    }

    /// For when the fiber's title or group has changed.
    #[inline(always)]
    pub(super) fn renew_card(&self, fiber: &Fiber) {
        if self.schedule.history.is_on() {
            self.give_card(fiber);
        }
    }

    #[cold]
    #[inline(never)]
    fn give_card(&self, fiber: &Fiber) {
        let group = self.groups.handle(fiber.group());
        let around = group.lineage().filter(|it| !it.is_hidden() && *it != self.groups.root());
        let names: SmallVec<[_; GROUPS_ON_A_CARD]> =
            around.take(GROUPS_ON_A_CARD).map(Group::name).collect();
        self.schedule.history.give_card(fiber, |card| {
            card.number = fiber.birth();
            self.write_title(fiber, &mut card.title);
            card.group.clear();
            for name in names.into_iter().rev() {
                let separator = if card.group.is_empty() { "" } else { " / " };
                _ = write!(Bounded(&mut card.group), "{separator}{name}");
            }
        });
    }

    #[cold]
    #[inline(never)]
    pub(super) fn note_birth(&self, fiber: &Fiber) {
        let history = &self.schedule.history;
        // The new fiber may have the record of the one whose turn is ending.
        let by = history.actor(&self.schedule.fibers);
        self.give_card(fiber);
        history.add(Note { by, ..history.draft(fiber, What::Spawned, Some(fiber.spawn_site())) });
    }

    /// For a fiber that ends as it is born.
    pub(super) fn note_refusal(&self, fiber: &Fiber, ending: Ending) {
        let history = &self.schedule.history;
        self.note_birth(fiber);
        if ending == Ending::Cancelled {
            history.add(history.draft(fiber, What::Cancelled(&Why::TOO_LATE), None));
        }
        self.note_end(fiber, ending);
    }

    /// This may run user code.
    #[cold]
    #[inline(never)]
    pub(super) fn note_end(&self, fiber: &Fiber, ending: Ending) {
        let history = &self.schedule.history;
        let text = (ending == Ending::Failed).then(|| history.text(fiber.extras().outcome.error()));
        history.add(Note { text, ..history.draft(fiber, What::Ended(ending), None) });
    }

    /// This may run user code.
    #[cold]
    #[inline(never)]
    pub(super) fn note_text(
        &self,
        fiber: &Fiber,
        what: What,
        site: Option<Site>,
        text: &dyn Display,
    ) {
        let history = &self.schedule.history;
        let text = Some(history.text(text));
        history.add(Note { text, ..history.draft(fiber, what, site) });
    }
}
