//! The scripts that a scheduler knows by name, and how one becomes a fiber.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::rc::Rc;

use serde::de::DeserializeOwned;

pub(super) use super::function::Source;
#[cfg(feature = "subsecond_0_7")]
use super::function::patches::Originals;
use super::function::{Code, misfit};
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
    functions: RefCell<BTreeMap<Name, Option<Rc<Code<W>>>>>,
    #[cfg(feature = "subsecond_0_7")]
    originals: Originals<W>,
    /// How many reloads there have been.
    pub reloads: Cell<u64>,
    group_names: GroupNames,
    pub scripts: Rc<RunningScripts>,
}

impl<W> Default for Registry<W> {
    fn default() -> Self {
        Self {
            functions: RefCell::default(),
            #[cfg(feature = "subsecond_0_7")]
            originals: Originals::default(),
            reloads: Cell::new(0),
            group_names: GroupNames::default(),
            scripts: Rc::default(),
        }
    }
}

type Named<W> = (Name, Rc<Code<W>>);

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

    pub fn register<A: DeserializeOwned + 'static>(
        &self,
        name: Name,
        function: Rc<impl Fn(&mut Script<'_, '_, W>, A) + 'static>,
    ) {
        #[cfg(feature = "subsecond_0_7")]
        if let Some(patched) = self.originals.set(name.clone(), function.clone()) {
            return self.set(name, Some(patched));
        }
        self.set(name, Some(Code::new(function)));
    }

    pub fn retire(&self, name: Name) {
        #[cfg(feature = "subsecond_0_7")]
        self.originals.remove(&name);
        self.set(name, None);
    }

    fn set(&self, name: Name, code: Option<Code<W>>) {
        let old = self.functions.borrow_mut().insert(name, code.map(Rc::new));
        drop(old);
    }

    /// If subsecond has applied a patch since the last call, has each name mean its script in that,
    /// and gives the names of those that it lacks.
    #[cfg(feature = "subsecond_0_7")]
    pub fn take_patch(&self) -> Option<Vec<Name>> {
        let mut missing = Vec::new();
        for (name, code) in self.originals.take_patch()? {
            match code {
                Some(code) => self.set(name, Some(code)),
                None => missing.push(name),
            }
        }
        Some(missing)
    }

    #[cfg(not(feature = "subsecond_0_7"))]
    pub fn take_patch(&self) -> Option<Vec<Name>> {
        None
    }

    /// Whether a run is in the code that its name has now.
    pub fn is_current(&self, script: &RunningScript) -> bool {
        let functions = self.functions.borrow();
        let code = functions.get(&script.name).and_then(Option::as_deref);
        code.is_some_and(|code| std::ptr::eq(code, Code::of(script)))
    }

    /// Gives the name as it was registered, too. `None` if the script is retired.
    pub fn bind(
        &self,
        name: &str,
        argument: &[u8],
        source: Source,
    ) -> Result<Option<Named<W>>, String> {
        let shown = Excerpt(name);
        let found =
            self.functions.borrow().get_key_value(name).map(|it| (it.0.clone(), it.1.clone()));
        let Some((name, code)) = found else {
            let remedy = match source {
                Source::Caller => "",
                Source::Save => ", or `retire_script` if a patch has removed it",
            };
            return Err(format!(
                "there is no script `{shown}`; call `register_script` for it first{remedy}"
            ));
        };
        let Some(code) = code else { return Ok(None) };
        code.check(argument, source).map_err(|why| misfit(&name, &why))?;
        Ok(Some((name, code)))
    }

    /// What a new run needs to be spawned, in `group` if that is not the root.
    pub fn prepare(
        &self,
        runtime: &Runtime<W>,
        name: &str,
        argument: Encoded,
        group: Option<&Group>,
        stack_size: Option<usize>,
    ) -> Result<RunningScript, Error> {
        let refuse = |cause| Error::Script(format!("cannot start a script: {cause}"));
        let unsavable = |why| format!("the argument of `{}` cannot be saved: {why}", Excerpt(name));
        let argument = argument.map_err(unsavable).map_err(refuse)?;
        let bound = self.bind(name, &argument, Source::Caller).map_err(refuse)?;
        let retired = || refuse(format!("`{}` is retired; remove this call", Excerpt(name)));
        let (name, code) = bound.ok_or_else(retired)?;
        // With rollback, copies of the world hold groups that the game has done with.
        let checks_groups = self.scripts.are_checked() && !runtime.kernel().is_rewindable();
        if let Some(group) = group.filter(|_| checks_groups) {
            self.group_names.check(View::of(runtime.kernel()), group).map_err(refuse)?;
        }
        Ok(RunningScript {
            id: self.scripts.new_id(),
            name,
            code,
            argument,
            stack_size,
            journal: Journal::default(),
            has_started: Cell::new(false),
            must_catch_up: Cell::new(false),
        })
    }

    pub fn spawn(
        &self,
        launch: Launch<'_, W>,
        script: Rc<RunningScript>,
        beginning: Option<Beginning>,
    ) -> Handle<()> {
        let listed = Listed { scripts: self.scripts.clone(), script: script.clone() };
        let handle = launch.rewindable(true).named(script.name.clone()).with_stack(move |cx| {
            let Listed { scripts, script } = &listed;
            play(cx, scripts, script, beginning.as_ref())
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
        Code::of(script).call(&mut s, &script.argument);
        s.cursor.come_to_end(s.cx);
    });
    result.or_else(|payload| match payload.downcast::<Failed>() {
        Ok(failed) => Err(Error::Script(failed.0)),
        // The fiber counts as cancelled if it returns now, and a second unwind is dear.
        Err(payload) if payload.is::<Stop>() && cx.current.may_return_as_cancelled() => Ok(()),
        Err(payload) => resume_unwind(payload),
    })
}
