//! The scripts that a scheduler knows by name, and how one becomes a fiber.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::rc::Rc;

use serde::de::DeserializeOwned;

pub(super) use super::function::Source;
use super::function::{Body, body_of, misfit};
use super::groups::GroupNames;
use super::journal::{Journal, Past};
use super::replay::{Cursor, Failed, Replay, Run, wait_for_turn};
use super::running::{RunningScript, RunningScripts};
use super::script::Script;
use super::value::Encoded;
use crate::error::{Error, catch};
use crate::label::{Excerpt, Name};
use crate::scheduler::place::{NextTurn, Runtime, View};
use crate::scheduler::{Cx, Group, Handle, Launch, Reason, Stop};

pub(super) struct Registry<W> {
    /// `None` for one that is retired.
    functions: RefCell<BTreeMap<Name, Option<Body<W>>>>,
    group_names: GroupNames,
    pub scripts: Rc<RunningScripts>,
}

impl<W> Default for Registry<W> {
    fn default() -> Self {
        Self {
            functions: RefCell::default(),
            group_names: GroupNames::default(),
            scripts: Rc::default(),
        }
    }
}

/// What a script that is loaded begins with.
pub(super) struct Beginning {
    pub replay: Rc<Replay>,
    pub past: Rc<Past>,
    pub skips: u64,
    /// If it was saved before its first turn.
    pub first_turn: Option<NextTurn>,
}

impl<W: 'static> Registry<W> {
    pub fn of(runtime: &Runtime<W>) -> Rc<Self> {
        runtime.kernel().extension()
    }

    #[track_caller]
    pub fn register<A: DeserializeOwned + 'static>(
        &self,
        name: Name,
        function: impl Fn(&mut Script<'_, '_, W>, A) + 'static,
    ) {
        self.insert("register", name, Some(body_of(function)));
    }

    #[track_caller]
    pub fn retire(&self, name: Name) {
        self.insert("retire", name, None);
    }

    #[track_caller]
    fn insert(&self, verb: &str, name: Name, body: Option<Body<W>>) {
        assert!(
            !self.functions.borrow().contains_key(&name),
            "cannot {verb} script {name:?}: there is one already; give each its own name, and \
             either register it or retire it"
        );
        self.functions.borrow_mut().insert(name, body);
    }

    /// Gives the name as it was registered, too. `None` if the script is retired.
    pub fn bind(
        &self,
        name: &str,
        argument: &[u8],
        source: Source,
    ) -> Result<Option<(Name, Body<W>)>, String> {
        let shown = Excerpt(name);
        let found =
            self.functions.borrow().get_key_value(name).map(|it| (it.0.clone(), it.1.clone()));
        let Some((name, body)) = found else {
            let remedy = match source {
                Source::Caller => "",
                Source::Save => ", or `retire_script` if a patch has removed it",
            };
            return Err(format!(
                "there is no script `{shown}`; call `register_script` for it first{remedy}"
            ));
        };
        let Some(body) = body else { return Ok(None) };
        body.check(argument, source).map_err(|why| misfit(&name, &why))?;
        Ok(Some((name, body)))
    }

    /// What a new run needs to be spawned, in `group` if that is not the root.
    pub fn prepare(
        &self,
        runtime: &Runtime<W>,
        name: &str,
        argument: Encoded,
        group: Option<&Group>,
        stack_size: Option<usize>,
    ) -> Result<(RunningScript, Body<W>), Error> {
        let refuse = |cause| Error::Script(format!("cannot start a script: {cause}"));
        let unsavable = |why| format!("the argument of `{}` cannot be saved: {why}", Excerpt(name));
        let argument = argument.map_err(unsavable).map_err(refuse)?;
        let bound = self.bind(name, &argument, Source::Caller).map_err(refuse)?;
        let retired = || refuse(format!("`{}` is retired; remove this call", Excerpt(name)));
        let (name, body) = bound.ok_or_else(retired)?;
        // With rollback, copies of the world hold groups that the game has done with.
        let checks_groups = self.scripts.are_checked() && !runtime.kernel().is_rewindable();
        if let Some(group) = group.filter(|_| checks_groups) {
            self.group_names.check(View::of(runtime.kernel()), group).map_err(refuse)?;
        }
        let script = RunningScript {
            id: self.scripts.new_id(),
            name,
            argument,
            stack_size,
            journal: Journal::default(),
            has_started: Cell::new(false),
            must_catch_up: Cell::new(false),
        };
        Ok((script, body))
    }

    pub fn spawn(
        &self,
        launch: Launch<'_, W>,
        script: Rc<RunningScript>,
        body: Body<W>,
        beginning: Option<Beginning>,
    ) -> Handle<()> {
        let listed = Listed { scripts: self.scripts.clone(), script: script.clone() };
        let handle = launch.rewindable(true).named(script.name.clone()).with_stack(move |cx| {
            let Listed { scripts, script } = &listed;
            play(cx, scripts, script, &body, beginning.as_ref())
        });
        if !handle.is_finished() {
            self.scripts.add(script, handle.watch());
        }
        handle
    }
}

/// Takes a script off the list when its fiber ends.
struct Listed {
    scripts: Rc<RunningScripts>,
    script: Rc<RunningScript>,
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.scripts.remove(&self.script);
    }
}

pub(super) fn play<W: 'static>(
    cx: &mut Cx<'_, W>,
    scripts: &Rc<RunningScripts>,
    script: &RunningScript,
    body: &Body<W>,
    beginning: Option<&Beginning>,
) -> Result<(), Error> {
    let mut run = Run::new(Some(scripts.clone()));
    if let Some(beginning) = beginning {
        run.replay = Some(beginning.replay.clone());
        run.skips_left.set(beginning.skips);
    }
    let mut cursor = Cursor::new(&run, &script.journal, &script.name, 0);
    match beginning {
        Some(Beginning { first_turn: Some(turn), .. }) => {
            run.pass_gate(cx, Some(*turn));
            wait_for_turn(cx, *turn, Reason::Start);
        }
        Some(beginning) => cursor = cursor.seeking(&beginning.past, 0),
        None => {}
    }
    script.has_started.set(true);
    let result = catch(|| {
        let mut s = Script { cx, cursor };
        body.call(&mut s, &script.argument);
        s.cursor.come_to_end(s.cx);
    });
    result.or_else(|payload| match payload.downcast::<Failed>() {
        Ok(failed) => Err(Error::Script(failed.0)),
        // The fiber counts as cancelled if it returns now, and a second unwind is dear.
        Err(payload) if payload.is::<Stop>() && cx.current.may_return_as_cancelled() => Ok(()),
        Err(payload) => resume_unwind(payload),
    })
}
