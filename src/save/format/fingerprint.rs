//! Fingerprints of the parts in a checkpoint's records.
//!
//! A script that has been replayed has its records in another order than one that has only played,
//! and fewer of them for arms that have lost. So the fingerprints are to be added up, and there are
//! none for what was cut short.

use std::hash::Hasher;

use serde::Deserialize;
use siphasher::sip::SipHasher13;

use super::items::{Item, NextTurn, Part, Wait};
use crate::save::journal::Notes;
use crate::scheduler::place;
use crate::wait::Timed;

/// A hash that is the same on every platform.
#[derive(Clone, Default)]
pub(in crate::save) struct Fingerprint(SipHasher13);

impl Fingerprint {
    pub fn number(mut self, number: u64) -> Self {
        self.0.write(&number.to_le_bytes());
        self
    }

    pub fn numbers(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        numbers.into_iter().fold(self, Self::number)
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        let mut counted = self.number(bytes.len() as u64);
        counted.0.write(bytes);
        counted
    }

    pub fn finish(self) -> u64 {
        self.0.finish()
    }
}

/// The path of each part that bears on the script's future, with its fingerprint.
pub(in crate::save) fn fingerprint_parts(records: &[u8], notes: &Notes) -> Vec<(String, u64)> {
    let mut walk = Walk { rest: records, notes, parts: Vec::new() };
    walk.section("");
    walk.parts
}

struct Walk<'a> {
    rest: &'a [u8],
    notes: &'a Notes,
    parts: Vec<(String, u64)>,
}

impl<'a> Walk<'a> {
    fn next<T: Deserialize<'a>>(&mut self) -> T {
        let (item, rest) = postcard::take_from_bytes(self.rest).expect("it has just been written");
        self.rest = rest;
        item
    }

    fn payloads(&mut self, count: u32) -> Fingerprint {
        (0..count).fold(Fingerprint::default(), |all, _| all.bytes(self.next()))
    }

    /// Says whether any fiber is suspended in it.
    fn section(&mut self, path: &str) -> bool {
        let mut is_live = false;
        while let Item::Record { part, pending, .. } = self.next() {
            is_live |= pending.is_some();
            let new = Fingerprint::default();
            let (name, contents): (&[u8], _) = match part {
                Part::Finished { name, value } | Part::CaughtUp { name, value } => {
                    (name, new.bytes(value))
                }
                Part::Unfinished { name, .. } if pending.is_some() => (name, new),
                Part::Events { name, payloads, .. } | Part::Inbox { name, payloads, .. } => {
                    (name, self.payloads(payloads))
                }
                Part::Passed { payloads, .. } => (b"passed firings", self.payloads(payloads)),
                Part::NamedFork { name, finished, .. } => (name, new.bytes(finished)),
                Part::Region { mode, .. } => (b"a skippable region", new.number(mode as u64)),
                Part::Open { name, state } => {
                    let before = self.parts.len();
                    if !self.section(&format!("{}{} / ", path, String::from_utf8_lossy(name))) {
                        self.parts.truncate(before);
                        continue;
                    }
                    is_live = true;
                    (name, new.bytes(state.unwrap_or_default()))
                }
                Part::Waits { kind, length, finished } => {
                    self.pauses(path, (kind, length), finished, pending);
                    continue;
                }
                _ => continue,
            };
            let place = pending.and_then(|(turn, _)| self.place(turn));
            let contents = contents.numbers(place.into_iter().flat_map(|it| it.fingerprint()));
            self.add(path, name, contents, 1);
        }
        is_live
    }

    fn pauses(
        &mut self,
        path: &str,
        (kind, length): (Wait, u64),
        finished: u64,
        pending: Option<(NextTurn, i64)>,
    ) {
        let pause = Fingerprint::default().number(kind as u64).number(length);
        if finished > 0 {
            self.add(path, b"a pause", pause.clone(), finished);
        }
        let Some((place, left)) = pending.and_then(|(it, left)| Some((self.place(it)?, left)))
        else {
            return;
        };
        let timed = match kind {
            Wait::Frames => Timed::Frames(length),
            Wait::RealSeconds => Timed::Real(length),
            _ => Timed::Game(length),
        };
        // What is left is less in each frame, and the end stays. Centuries count as for ever.
        let reading = place.reading(timed.resolve(place.home).0);
        let end = if left > i64::MAX / 2 { u64::MAX } else { reading.wrapping_add_signed(left) };
        self.add(path, b"a pause", pause.number(end).numbers(place.fingerprint()), 1);
    }

    fn place(&self, turn: NextTurn) -> Option<&'a place::FiberPlace> {
        self.notes.place(place::NextTurn::from(turn).age)
    }

    fn add(&mut self, path: &str, name: &[u8], contents: Fingerprint, times: u64) {
        let path = [path, &String::from_utf8_lossy(name)].concat();
        let fingerprint = contents.bytes(path.as_bytes()).finish();
        self.parts.push((path, fingerprint.wrapping_mul(times)));
    }
}
