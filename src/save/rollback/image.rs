//! A family as a checkpoint found it.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use super::checkpoint::{Summary, Title};
use super::stackless::Copied;
use crate::label::{Excerpt, Name};
use crate::save::format::{Fingerprint, Records, fingerprint_parts, write_records};
use crate::save::journal::{Note, NotedFibers, Notes, Subject};
use crate::save::running::{RunningScript, ScriptId};
use crate::save::value::Bytes;
use crate::scheduler::place::{NextTurn, View};
use crate::scheduler::{FiberRef, Options};

pub(super) struct Image {
    pub contents: Contents,
    pub notes: Rc<Notes>,
    /// See [`Title::number`].
    pub number: u64,
    pub summary: Arc<Summary>,
}

pub(super) enum Contents {
    Script(ScriptImage),
    Stackless { number: u64, copy: Box<dyn Copied> },
}

pub(super) struct ScriptImage {
    pub id: ScriptId,
    pub name: Name,
    pub code: Rc<dyn Any>,
    pub argument: Bytes,
    pub options: Options,
    /// If it has not had one.
    pub first_turn: Option<NextTurn>,
    pub records: Records,
}

impl Image {
    pub fn of_script(
        view: View<'_>,
        script: &RunningScript,
        fiber: FiberRef<'_>,
    ) -> Result<(Self, NotedFibers), String> {
        let name = Excerpt(&script.name);
        if script.must_catch_up.get() {
            return Err(format!(
                "script `{name}` has parts to catch up on; tick once after a load"
            ));
        }
        let (records, mut notes, mut fibers) =
            write_records(view, &script.journal).map_err(|why| format!("script `{name}`{why}"))?;
        let mut parts = fingerprint_parts(&records.bytes, &notes);

        let mut own = Fingerprint::default().bytes(script.name.as_bytes()).bytes(&script.argument);
        let mut first_turn = None;
        if !script.has_started.get() {
            own = own.numbers(fiber.place().fingerprint());
            let age = add_place(&mut notes, &mut fibers, fiber);
            first_turn = view.next_turn(fiber.wait_start()).map(|turn| NextTurn { age, ..turn });
        }
        parts.push((String::new(), own.number(fiber.is_cancelled().into()).finish()));

        let mut options = Options::new().phase(fiber.home()).spawn_site(fiber.site());
        options.group = Some(fiber.own_group());
        options.stack_size = script.stack_size;
        options.carries_time = fiber.carries_time();
        let RunningScript { id, name, argument, .. } = script;
        let title = Title::Script { id: id.0, name: name.clone() };
        let contents = Contents::Script(ScriptImage {
            id: *id,
            name: name.clone(),
            code: script.code.clone(),
            argument: argument.clone(),
            options,
            first_turn,
            records,
        });
        Ok((Self::new(contents, notes, title, parts), fibers))
    }

    pub fn of_stackless(
        number: u64,
        copy: Box<dyn Copied>,
        fiber: FiberRef<'_>,
    ) -> (Self, NotedFibers) {
        let mut notes = Notes::default();
        let mut fibers = NotedFibers::new();
        let age = add_place(&mut notes, &mut fibers, fiber);
        let place = notes.place(age).expect("it has just been added");
        let own = Fingerprint::default().number(copy.fingerprint()).numbers(place.fingerprint());
        let title = Title::Stackless { number, name: fiber.label().name };
        let parts = vec![(String::new(), own.finish())];
        (Self::new(Contents::Stackless { number, copy }, notes, title, parts), fibers)
    }

    fn new(contents: Contents, notes: Notes, title: Title, parts: Vec<(String, u64)>) -> Self {
        let number = title.number();
        Self { contents, notes: Rc::new(notes), number, summary: Summary::new(title, parts).into() }
    }

    /// Whether the family may change with no turn, as one does that is being skipped.
    pub fn is_restless(&self) -> bool {
        self.notes.places().any(|(_, place)| !place.is_on_real_timeline())
    }
}

fn add_place(notes: &mut Notes, fibers: &mut NotedFibers, fiber: FiberRef<'_>) -> u64 {
    fibers.push(Some(fiber.key()));
    notes.add(Note::new(0, Subject::Fiber(fiber.place()), None))
}
