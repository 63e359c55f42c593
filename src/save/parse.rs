//! Reads the inside of a save, and trusts none of it.

use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;

use super::envelope::{DAMAGED, too_large};
use super::format::{self, Header, Item};
use super::journal::{Journal, Part, Progress, Record};
use super::record::{Pending, Strand};
use super::value::Bytes;
use super::{MAX_DEPTH, MAX_WAITS};

/// Far above any real one, and far enough below the end for new arms to be numbered.
const MAX_STRAND: Strand = Strand::MAX / 2;

/// A save whose scripts are read one at a time.
pub(super) struct Parser<'a> {
    pub header: Header,
    pub groups: Vec<format::Group<'a>>,
    reader: Reader<'a>,
    scripts_left: u64,
    last_id: Option<u64>,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, String> {
        let mut reader = Reader { rest: bytes, waits: 0 };
        let header: Header = reader.next()?;
        let mut groups = Vec::new();
        for number in 0..header.groups {
            let group: format::Group<'_> = reader.next()?;
            require(group.parent <= number && group.scale.is_finite() && group.scale >= 0.0)?;
            groups.push(group);
        }
        Ok(Self { scripts_left: header.scripts, header, groups, reader, last_id: None })
    }

    pub fn next_script(&mut self) -> Result<Option<(format::Script<'a>, Journal)>, String> {
        let Some(scripts_left) = self.scripts_left.checked_sub(1) else {
            return require(self.reader.rest.is_empty()).map(|()| None);
        };
        self.scripts_left = scripts_left;
        let script: format::Script<'_> = self.reader.next()?;
        let is_in_order = self.last_id.replace(script.id) < Some(script.id);
        require(
            is_in_order && script.id < self.header.next_id && script.group <= self.header.groups,
        )?;
        Ok(Some((script, self.reader.section(0)?)))
    }
}

fn require(is_sound: bool) -> Result<(), String> {
    if is_sound { Ok(()) } else { Err(DAMAGED.into()) }
}

fn listening(payloads: &[&[u8]]) -> Progress {
    let payloads: Vec<_> = payloads.iter().map(|payload| Ok(Bytes::from_slice(payload))).collect();
    Progress::Listening(Rc::new(move || payloads.clone()))
}

struct Reader<'a> {
    rest: &'a [u8],
    waits: u64,
}

impl<'a> Reader<'a> {
    fn next<T: Deserialize<'a>>(&mut self) -> Result<T, String> {
        let (item, rest) = postcard::take_from_bytes(self.rest).map_err(|_| DAMAGED)?;
        self.rest = rest;
        Ok(item)
    }

    fn section(&mut self, depth: u32) -> Result<Journal, String> {
        if depth > MAX_DEPTH {
            return Err(format!("its sections nest over {MAX_DEPTH} deep, which no script's can"));
        }
        let mut records = Vec::new();
        while let Item::Record { strand, part, pending } = self.next()? {
            let pending = pending.map(format::suspension).map(Pending::Saved);
            records.push(Some(Record { strand, part: self.part(part, depth)?, pending }));
        }
        Ok(Journal::loaded(records))
    }

    fn part(&mut self, part: format::Part<'a>, depth: u32) -> Result<Part, String> {
        let named = |name: &[u8], progress| Part::Named(Bytes::from_slice(name), progress);
        let encoded = |value| Ok(Bytes::from_slice(value));
        Ok(match part {
            format::Part::Finished { name, value } => {
                named(name, Progress::Finished(encoded(value)))
            }
            format::Part::Step { name } => named(name, Progress::Unfinished),
            format::Part::Event { name, payload } => named(name, listening(payload.as_slice())),
            format::Part::Events { name, payloads } => named(name, listening(&payloads)),
            format::Part::Open { name, state } => {
                named(name, Progress::Open(self.section(depth + 1)?, state.map(encoded)))
            }
            format::Part::Waits { kind, length, finished } => {
                self.waits = self.waits.saturating_add(finished);
                if self.waits > MAX_WAITS {
                    return Err(too_large());
                }
                Part::Waits { kind: kind.into(), length, finished }
            }
            format::Part::Fork { kind, left, finished } => {
                require(left < MAX_STRAND)?;
                Part::Fork { kind: kind.into(), left, finished }
            }
            format::Part::Skippable { is_skipped, is_finished } => {
                Part::Skippable { is_skipped: Arc::new(is_skipped.into()), is_finished }
            }
        })
    }
}
