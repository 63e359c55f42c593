//! The scripts that a scheduler knows by name, and how one becomes a fiber.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::cursor::{Cursor, Mismatch};
use super::journal::Journal;
use super::record::Encoded;
use super::roster::{Roster, Sheet};
use super::script::Script;
use super::turn::{Turns, wait_for_turn};
use super::value::{Misfit, decode};
use crate::error::{Error, catch};
use crate::label::{Excerpt, Name};
use crate::scheduler::place::{Place, Runtime};
use crate::scheduler::{Cx, Handle, Launch, Reason};

/// A script's function, with its argument.
pub(super) type Body<W> = Box<dyn FnOnce(&mut Script<'_, '_, W>)>;

type Binder<W> = Rc<dyn Fn(&[u8]) -> Result<Body<W>, Misfit>>;

pub(super) struct Registry<W> {
    functions: RefCell<BTreeMap<Name, Binder<W>>>,
    pub roster: Rc<Roster>,
}

impl<W> Default for Registry<W> {
    fn default() -> Self {
        Self { functions: RefCell::default(), roster: Rc::default() }
    }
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
        assert!(
            !self.functions.borrow().contains_key(&name),
            "cannot register script {name:?}: there is one already; give each its own name"
        );
        let function = Rc::new(function);
        let bind = move |argument: &[u8]| {
            let (function, argument) = (function.clone(), decode(argument)?);
            Ok(Box::new(move |s: &mut Script<'_, '_, W>| function(s, argument)) as Body<W>)
        };
        self.functions.borrow_mut().insert(name, Rc::new(bind));
    }

    /// Gives the name as it was registered, too.
    pub fn bind(&self, name: &str, argument: &[u8]) -> Result<(Name, Body<W>), String> {
        let shown = Excerpt(name);
        let found =
            self.functions.borrow().get_key_value(name).map(|it| (it.0.clone(), it.1.clone()));
        let Some((name, bind)) = found else {
            return Err(format!(
                "there is no script `{shown}`; call `register_script` for it first"
            ));
        };
        let misfit = |why| format!("script `{shown}` takes another type of argument: {why}");
        Ok((name, bind(argument).map_err(misfit)?))
    }

    /// What a new run needs to be spawned.
    pub fn prepare(
        &self,
        name: &str,
        argument: Encoded,
        stack_size: Option<usize>,
    ) -> Result<(Sheet, Body<W>), Error> {
        let refuse = |cause| Error::Script(format!("cannot start a script: {cause}"));
        let unsavable = |why| format!("the argument of `{}` cannot be saved: {why}", Excerpt(name));
        let argument = argument.map_err(unsavable).map_err(refuse)?;
        let (name, body) = self.bind(name, &argument).map_err(refuse)?;
        let (id, journal, has_started) = (self.roster.new_id(), Journal::new(), Cell::new(false));
        Ok((Sheet { id, name, argument, stack_size, journal, has_started }, body))
    }

    /// `start` is the place of a script that was saved before its first turn.
    pub fn spawn(
        &self,
        launch: Launch<'_, W>,
        sheet: Sheet,
        body: Body<W>,
        start: Option<Place>,
    ) -> Handle<()> {
        let sheet = Rc::new(sheet);
        let listed = Listed { roster: self.roster.clone(), sheet: sheet.clone() };
        let handle =
            launch.named(sheet.name.clone()).with_stack(move |cx| play(cx, &listed, body, start));
        if !handle.is_finished() {
            self.roster.add(sheet, handle.watch());
        }
        handle
    }
}

/// Takes a script off the roster when its fiber ends.
struct Listed {
    roster: Rc<Roster>,
    sheet: Rc<Sheet>,
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.roster.remove(&self.sheet);
    }
}

fn play<W: 'static>(
    cx: &mut Cx<'_, W>,
    Listed { roster, sheet }: &Listed,
    body: Body<W>,
    start: Option<Place>,
) -> Result<(), Error> {
    let turns = Turns::new(roster);
    if let Some(place) = start {
        turns.pass_gate(cx, start);
        wait_for_turn(cx, place, Reason::Start);
    }
    sheet.has_started.set(true);
    let cursor = Cursor::new(&turns, &sheet.journal, &sheet.name, 0);
    catch(|| body(&mut Script::new(cx, cursor))).map_err(|payload| match payload.downcast() {
        Ok(mismatch) => {
            let Mismatch(cause) = *mismatch;
            Error::Script(cause)
        }
        Err(payload) => resume_unwind(payload),
    })?;
    // A patch may have taken its last wait away. Whoever waits for it hears in a tick.
    cursor.go_live(cx);
    Ok(())
}
