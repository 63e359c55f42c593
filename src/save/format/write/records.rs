//! Writes the records of a section.

use std::collections::BTreeMap;

use super::Writer;
use crate::label::Excerpt;
use crate::save::format::items::{self, Item, Wait};
use crate::save::journal::{
    Activity, Arm, Fork, Heard, Journal, NO_ARM, Note, Part, Passed, Pause, PauseKind, Pending,
    Record, Saved, SavedPart, Subject, Suspension,
};
use crate::save::value::Encoded;
use crate::scheduler::FiberKey;
use crate::scheduler::place::{NextTurn, Sleeping};
use crate::time::{Clock, difference, slack};

impl Writer<'_> {
    pub(super) fn put_section(&mut self, journal: &Journal) -> Result<(), String> {
        let contents = journal.read();
        let section = self.sections;
        self.sections += 1;
        let mut passed = contents.heard().map(|heard| self.passed(&contents.records, heard));
        for (position, record) in contents.records.iter().enumerate() {
            if let (Part::GroupPause(pause), Some((notes, _))) = (&record.part, &mut self.notes)
                && let Some(pause) = pause.upgrade()
            {
                notes.add_paused_group((section, record.arm), pause.group().clone());
            }
            if let Some(passed) = passed.as_mut().and_then(|it| it.remove(&position)) {
                self.put_passed(&record.name, passed)?;
            }
            self.put_record(record)?;
        }
        if let Some(past) = &contents.past {
            for record in past.records().iter().filter(|record| !record.is_spent()) {
                self.put_leftover(record);
            }
        }
        self.put(&Item::End);
        Ok(())
    }

    /// What callers have from their arms, by the position of the part to save it with.
    #[cold]
    fn passed(
        &self,
        records: &[Record],
        heard: &BTreeMap<u64, Heard>,
    ) -> BTreeMap<usize, Vec<Passed<Encoded>>> {
        let mut passed = BTreeMap::<_, Vec<_>>::new();
        for record in records {
            if let (Part::Fork(fork), &Some(Pending::Once { start, .. })) =
                (&record.part, &record.pending)
                && fork.is_over()
                && let Some(cursors) = self.view.cursors(start)
            {
                for Heard { position, read } in cursors.ids().iter().filter_map(|id| heard.get(id))
                {
                    let Some((payloads, is_paused)) = read(&cursors) else { continue };
                    let caller = record.arm;
                    passed.entry(*position).or_default().push(Passed {
                        caller,
                        payloads,
                        is_paused,
                    });
                }
            }
        }
        passed
    }

    #[cold]
    fn put_passed(&mut self, name: &[u8], passed: Vec<Passed<Encoded>>) -> Result<(), String> {
        for Passed { caller, payloads, is_paused } in passed {
            let part = items::Part::Passed { is_paused, payloads: payloads.len() as u32 };
            self.put_part(caller, part, None);
            self.put_payloads(name, &payloads)?;
        }
        Ok(())
    }

    fn put_part(&mut self, arm: Arm, part: items::Part<'_>, suspension: Option<Suspension>) {
        self.totals.records += 1;
        self.put(&Item::Record {
            arm,
            part,
            pending: suspension.map(|it| (it.turn.into(), it.left)),
        });
    }

    fn put_record(&mut self, record: &Record) -> Result<(), String> {
        let Record { arm, name, .. } = record;
        let mut suspension = self.suspension(record);
        if let Some(Suspension { turn, .. }) = &mut suspension
            && (self.notes.is_some() || self.holders.is_some())
        {
            turn.age = self.note_fiber(record, *turn);
        }
        match &record.part {
            Part::GroupPause(_) => {}
            Part::Owed(_) if self.must_catch_up => {}
            Part::Finished(value) | Part::Owed(value) => {
                self.put_finished(*arm, name, bytes(name, value)?, record.has_catch_up);
            }
            &Part::Unfinished(activity) => {
                let part = items::Part::Unfinished { name, activity: activity.into() };
                self.put_part(*arm, part, suspension);
            }
            Part::Listening(unheard) => {
                let (unheard, is_paused) = unheard();
                let part = items::Part::Events { name, is_paused, payloads: unheard.len() as u32 };
                self.put_part(*arm, part, suspension);
                self.put_payloads(name, &unheard)?;
            }
            Part::Inbox(unread) => {
                let (unread, subscribed) = unread().unzip();
                let unread = unread.unwrap_or_default();
                let age = subscribed.as_ref().map_or(0, |it| self.view.last_number() - it.number);
                if let Some((holders, subscribed)) = self.holders.as_mut().zip(subscribed) {
                    holders.inboxes.insert(age, subscribed);
                }
                let age = self.note(record, age, None, || Some(Subject::Inbox));
                self.put_part(
                    *arm,
                    items::Part::Inbox { name, age, payloads: unread.len() as u32 },
                    None,
                );
                self.put_payloads(name, &unread)?;
            }
            Part::Section { inner, state } => {
                let state = state.as_ref().map(|state| bytes(name, state)).transpose()?;
                self.put_part(*arm, items::Part::Open { name, state }, None);
                self.put_section(inner)?;
            }
            Part::Fork(fork) => self.put_fork(*arm, name, fork, suspension),
            &Part::Pauses { pause, mut finished } => {
                if let Some(Pending::Row { finished: counted, .. }) = &record.pending {
                    finished += counted.get();
                }
                if finished > 0 || suspension.is_some() {
                    self.totals.pauses = self.totals.pauses.saturating_add(finished);
                    let kind = wait_of(pause.kind);
                    let part = items::Part::Waits { kind, length: pause.length, finished };
                    self.put_part(*arm, part, suspension);
                }
            }
            &Part::Clocks(fiber) => {
                if let Some(readings) = self.view.readings(fiber) {
                    self.put_part(*arm, items::Part::Clocks(readings), None);
                }
            }
            Part::Region(region) => {
                if let Some(saved) = region.save() {
                    let scene = saved.scene.map(|scene| items::Scene {
                        step_position: scene.step_position,
                        allowance: scene.allowance,
                        has_restarted_clocks: scene.has_restarted_clocks,
                    });
                    if let Some(holders) = &mut self.holders {
                        holders.regions.extend(region.copy().map(|it| (saved.age, it.into())));
                    }
                    let copy = || region.copy().map(Subject::Region);
                    let age = self.note(record, saved.age, None, copy);
                    let part = items::Part::Region { age, mode: saved.mode.into(), scene };
                    self.put_part(*arm, part, None);
                }
            }
        }
        Ok(())
    }

    fn put_leftover(&mut self, Saved { name, part, .. }: &Saved) {
        match part {
            SavedPart::Finished { value, has_catch_up } => {
                self.put_finished(NO_ARM, name, value, *has_catch_up);
            }
            SavedPart::Fork(fork, _) => self.put_fork(NO_ARM, name, fork, None),
            SavedPart::Inbox { unread, .. } => {
                self.put_part(
                    NO_ARM,
                    items::Part::Inbox { name, age: 0, payloads: unread.len() as u32 },
                    None,
                );
                self.totals.records += unread.len() as u64;
                unread.iter().for_each(|payload| self.put(&&payload[..]));
            }
            _ => unreachable!("only parts that are over are left over"),
        }
    }

    fn put_finished(&mut self, arm: Arm, name: &[u8], value: &[u8], has_catch_up: bool) {
        let part = if has_catch_up {
            items::Part::CaughtUp { name, value }
        } else {
            items::Part::Finished { name, value }
        };
        self.put_part(arm, part, None);
    }

    fn put_fork(&mut self, arm: Arm, name: &[u8], fork: &Fork, suspension: Option<Suspension>) {
        let finished: Vec<u8> = fork.finished.iter().map(|&it| it.into()).collect();
        self.totals.records += finished.len() as u64;
        if suspension.is_some() {
            self.totals.fibers += fork.running() as u64;
        }
        let part = items::Part::NamedFork { name, kind: fork.kind.into(), finished: &finished };
        self.put_part(arm, part, suspension);
    }

    fn put_payloads(&mut self, name: &[u8], payloads: &[Encoded]) -> Result<(), String> {
        self.totals.records += payloads.len() as u64;
        for payload in payloads {
            self.put(&bytes(name, payload)?);
        }
        Ok(())
    }

    /// Gives what to write for the age.
    fn note(
        &mut self,
        record: &Record,
        age: u64,
        fiber: Option<FiberKey>,
        subject: impl FnOnce() -> Option<Subject>,
    ) -> u64 {
        let Some((notes, fibers)) = &mut self.notes else { return age };
        let subject = subject().expect("it has just been seen");
        fibers.push(fiber);
        notes.add(Note::new(age, subject, record.source.clone()))
    }

    #[cold]
    fn note_fiber(&mut self, record: &Record, turn: NextTurn) -> u64 {
        let Some(Pending::Once { start, .. } | Pending::Row { start, .. }) = &record.pending else {
            return turn.age;
        };
        let kernel = self.view.kernel();
        if let Some(holders) = &mut self.holders {
            kernel.with_fiber(start.fiber(), |fiber| holders.add_fiber(turn, fiber));
        }
        let place = || kernel.with_fiber(start.fiber(), |fiber| Subject::Fiber(fiber.place()));
        self.note(record, turn.age, Some(start.fiber()), place)
    }

    /// How the fiber that is in the record stands.
    #[inline]
    fn suspension(&self, record: &Record) -> Option<Suspension> {
        let (start, due) = match (record.pending.as_ref()?, &record.part) {
            (&Pending::Row { start, .. }, &Part::Pauses { pause, .. }) => {
                let Sleeping { turn, left } = self.view.sleeping(start)?;
                return Some(Suspension { turn, left: left_by_alarm(pause, left) });
            }
            (Pending::Row { .. }, _) => unreachable!("only pauses are in rows"),
            (&Pending::Once { start, due }, _) => (start, due),
        };
        if let Part::Unfinished(Activity::Step | Activity::Wait) = record.part {
            let turn = self.view.first_turn(start)?;
            return Some(Suspension { turn, left: self.view.waits_for_time(start).into() });
        }
        let turn = self.view.next_turn(start)?;
        let left = match due {
            Some(due) => difference(due.at, self.view.now(start, due.clock)?),
            None => 0,
        };
        Some(Suspension { turn, left })
    }
}

fn wait_of(kind: PauseKind) -> Wait {
    match kind {
        PauseKind::Frames => Wait::Frames,
        PauseKind::Seconds => Wait::Seconds,
        PauseKind::RealSeconds => Wait::RealSeconds,
        PauseKind::Tween => Wait::Tween,
    }
}

fn left_by_alarm(Pause { kind, length }: Pause, alarm: Option<(Clock, u64)>) -> i64 {
    match alarm {
        Some((clock, left)) if clock.counts() => difference(left, 0),
        Some((_, left)) => difference(left.saturating_add(slack(length)), 0),
        None => i64::from(length == 0 || (kind, length) == (PauseKind::Frames, 1)),
    }
}

fn bytes<'a>(part: &[u8], value: &'a Encoded) -> Result<&'a [u8], String> {
    let name = || String::from_utf8_lossy(part);
    value.as_deref().map_err(|why| format!(", part `{}`: {why}", Excerpt(&name())))
}
