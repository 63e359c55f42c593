//! A history as a timeline.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::{Event, History};
use crate::label::Escaped;
use crate::scheduler::{Card, What};

/// One fiber's line in a timeline.
#[derive(Debug)]
#[non_exhaustive]
pub struct Track<'a> {
    /// What the fiber is shown as.
    pub fiber: String,
    /// The names of the groups around it, outermost first.
    pub group: String,
    /// Its events, each with its place in the scheduler's real time. A wait lasts until the fiber
    /// next waits or ends. Any other event takes no time.
    pub slices: Vec<(Range<Duration>, &'a Event)>,
    pub(super) number: u64,
}

/// A track that is being built.
struct Draft<'a> {
    /// The first card that says the most.
    card: &'a Card,
    slices: Vec<(Range<Duration>, &'a Event)>,
    open_wait: Option<usize>,
}

impl History {
    /// A track for each fiber, by group and then by age.
    pub fn tracks(&self) -> Vec<Track<'_>> {
        let mut drafts = BTreeMap::new();
        for event in self.older_waits.iter().chain(&self.events) {
            // A fiber that has caused something has a track, even with no event of its own.
            for card in event.0.by.iter().chain([&event.0.fiber]) {
                let draft = Draft { card, slices: Vec::new(), open_wait: None };
                drafts.entry(card.number).or_insert(draft);
            }
            drafts.entry(event.0.fiber.number).and_modify(|draft| draft.add(event, self.now));
        }
        let mut tracks: Vec<_> = drafts.into_values().map(Draft::finish).collect();
        tracks.sort_by(|left, right| left.group.cmp(&right.group));
        tracks
    }
}

impl<'a> Draft<'a> {
    fn add(&mut self, event: &'a Event, now: u64) {
        let Event(note) = event;
        let time = Duration::from_nanos(note.time);
        if !std::ptr::eq(self.card, &*note.fiber) && rank(&note.fiber) > rank(self.card) {
            self.card = &note.fiber;
        }
        if matches!(note.what, What::Waits(..) | What::Ended(_))
            && let Some(wait) = self.open_wait.take()
        {
            self.slices[wait].0.end = time;
        }
        let is_wait = matches!(note.what, What::Waits(..));
        if is_wait {
            self.open_wait = Some(self.slices.len());
        }
        self.slices.push((time..if is_wait { Duration::from_nanos(now) } else { time }, event));
    }

    fn finish(self) -> Track<'a> {
        let Card { number, title, group } = self.card;
        let fiber = Escaped(&title.to_string()).to_string();
        let group = if group.is_empty() { "root".into() } else { Escaped(group).to_string() };
        Track { fiber, group, slices: self.slices, number: *number }
    }
}

/// A given name says more than a function's, which says more than none.
fn rank(card: &Card) -> (bool, bool) {
    let is_given = !card.title.given.is_empty();
    (is_given, is_given || card.title.function.name().is_some())
}
