//! Makes a save.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;

use super::MAX_WAITS;
use super::envelope::{MAX_BYTES, Save, too_large};
use super::format::{self, Header, Item};
use super::groups::Census;
use super::journal::{Journal, Part, Progress, Record};
use super::record::{Encoded, Pending, Suspension, WaitKind};
use super::roster::Roster;
use crate::error::Error;
use crate::label::Excerpt;
use crate::scheduler::place::{Counting, GroupId, Survey};
use crate::time::{Clock, difference, slack};

pub(super) fn save(survey: Survey<'_>, roster: &Roster) -> Result<Save, Error> {
    let live = roster.live();
    let group_ids = live.values().map(|(_, fiber)| fiber.fiber().group_id());
    let used: BTreeSet<_> = group_ids.filter(|&id| id != GroupId::default()).collect();
    let census = (!used.is_empty()).then(|| Census::take(survey));
    let (groups, numbers) = census.as_ref().map(|it| it.describe(used)).unwrap_or_default();
    let cancelled: BTreeMap<_, _> = survey.cancelled().into_iter().zip(0..).collect();

    let mut writer = Writer { survey, bytes: Vec::new(), waits: 0 };
    writer.put(&Header {
        next_id: roster.next_id(),
        step_position: survey.clocks().step_position().map(u64::to_le_bytes),
        groups: groups.len() as u64,
        scripts: live.len() as u64,
    });
    groups.iter().for_each(|group| writer.put(group));
    for (sheet, watch) in live.values() {
        let fiber = watch.fiber();
        let start = (!sheet.has_started.get()).then(|| survey.place(fiber.mark())).flatten();
        writer.put(&format::Script {
            id: sheet.id.0,
            name: &sheet.name,
            argument: &sheet.argument,
            // A cancelled group has no number, and its scripts will only unwind.
            group: numbers.get(&fiber.group_id()).copied().unwrap_or(0),
            home: fiber.home().into(),
            stack_size: sheet.stack_size.map(|size| size as u64),
            carried_clocks: fiber.carries_time().then(|| Clock::ALL.map(|it| fiber.now(it))),
            start: start.map(Into::into),
            cancelled: cancelled.get(&fiber.key()).copied(),
        });
        let refuse =
            |why| Error::Script(format!("cannot save script `{}`{why}", Excerpt(&sheet.name)));
        writer.put_section(&sheet.journal).map_err(refuse)?;
        if writer.waits > MAX_WAITS || writer.bytes.len() > MAX_BYTES {
            return Err(Error::Limit(format!("cannot save the scripts: {}", too_large())));
        }
    }
    Save::seal(writer.bytes)
}

struct Writer<'a> {
    survey: Survey<'a>,
    bytes: Vec<u8>,
    waits: u64,
}

impl Writer<'_> {
    fn put(&mut self, item: &impl Serialize) {
        let bytes = std::mem::take(&mut self.bytes);
        self.bytes = postcard::to_extend(item, bytes).expect("a vector takes any item");
    }

    fn put_section(&mut self, journal: &Journal) -> Result<(), String> {
        for record in journal.read().iter() {
            self.put_record(record)?;
        }
        self.put(&Item::End);
        Ok(())
    }

    fn put_record(&mut self, record: &Record) -> Result<(), String> {
        let suspension = self.suspension(record);
        let payloads;
        let part = match &record.part {
            Part::Named(name, Progress::Finished(value)) => {
                format::Part::Finished { name, value: bytes(name, value)? }
            }
            Part::Named(name, Progress::Open(_, state)) => format::Part::Open {
                name,
                state: state.as_ref().map(|it| bytes(name, it)).transpose()?,
            },
            Part::Named(name, Progress::Listening(unheard)) if suspension.is_some() => {
                payloads = unheard();
                let payloads = payloads.iter().map(|payload| bytes(name, payload));
                format::Part::Events { name, payloads: payloads.collect::<Result<_, _>>()? }
            }
            // One that was cut short still counts among the parts of its name.
            Part::Named(name, Progress::Unfinished | Progress::Listening(_)) => {
                format::Part::Step { name }
            }
            Part::Waits { finished: 0, .. } if suspension.is_none() => return Ok(()),
            &Part::Waits { kind, length, finished } => {
                self.waits = self.waits.saturating_add(finished);
                format::Part::Waits { kind: kind.into(), length, finished }
            }
            &Part::Fork { kind, left, finished } => {
                format::Part::Fork { kind: kind.into(), left, finished }
            }
            Part::Skippable { is_skipped, is_finished } => format::Part::Skippable {
                is_skipped: is_skipped.load(Relaxed),
                is_finished: *is_finished,
            },
        };
        let pending = suspension.map(|it| (it.place.into(), it.left));
        self.put(&Item::Record { strand: record.strand, part, pending });
        match &record.part {
            Part::Named(_, Progress::Open(inner, _)) => self.put_section(inner),
            _ => Ok(()),
        }
    }

    /// How the fiber that is in the record stands.
    fn suspension(&self, record: &Record) -> Option<Suspension> {
        let (mark, due) = match record.pending? {
            Pending::Saved(suspension) => return Some(suspension),
            Pending::Counting(mark) => {
                let Counting { place, left } = self.survey.counting(mark)?;
                return Some(Suspension { place, left: left_of_counted(record, left) });
            }
            Pending::Live { mark, due } => (mark, due),
        };
        let place = match record.part {
            Part::Named(_, Progress::Unfinished) => self.survey.first_place(mark)?,
            _ => self.survey.place(mark)?,
        };
        let left = match due {
            Some(due) => difference(due.at, self.survey.now(mark, due.clock)?),
            None => 0,
        };
        Some(Suspension { place, left })
    }
}

fn left_of_counted(record: &Record, alarm: Option<(Clock, u64)>) -> i64 {
    let Part::Waits { kind, length, .. } = record.part else { unreachable!("only waits count") };
    match alarm {
        Some((clock, left)) if clock.counts() => difference(left, 0),
        Some((_, left)) => difference(left.saturating_add(slack(length)), 0),
        None => i64::from(length == 0 || (kind, length) == (WaitKind::Frames, 1)),
    }
}

fn bytes<'a>(part: &[u8], value: &'a Encoded) -> Result<&'a [u8], String> {
    let name = || String::from_utf8_lossy(part);
    value.as_deref().map_err(|why| format!(", part `{}`: {why}", Excerpt(&name())))
}
