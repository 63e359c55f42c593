//! A script's function, whatever the type of its argument.

#[cfg(feature = "subsecond_0_7")]
pub(super) mod patches;

use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::resume_unwind;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::replay::Failed;
use super::running::RunningScript;
use super::script::Script;
use super::value::{Misfit, decode, decode_new};
use crate::label::Excerpt;

/// One version of a script. The runs that began in it share it.
pub(super) struct Code<W>(Box<dyn Function<W>>);

impl<W: 'static> Code<W> {
    pub fn new<A: DeserializeOwned + 'static>(
        function: Rc<impl Fn(&mut Script<'_, '_, W>, A) + 'static>,
    ) -> Self {
        Self(Box::new(Typed(function, PhantomData)))
    }

    pub fn of(script: &RunningScript) -> &Self {
        script.code.downcast_ref().expect("a scheduler has one type of world")
    }
}

impl<W> Deref for Code<W> {
    type Target = dyn Function<W>;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// Where an argument comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Caller,
    Save,
}

pub(super) trait Function<W> {
    /// Whether it can take the argument.
    fn check(&self, argument: &[u8], source: Source) -> Result<(), Misfit>;

    fn call(&self, s: &mut Script<'_, '_, W>, argument: &[u8]);
}

struct Typed<F, A>(Rc<F>, PhantomData<fn(A)>);

impl<W, F: Fn(&mut Script<'_, '_, W>, A), A: DeserializeOwned> Function<W> for Typed<F, A> {
    fn check(&self, argument: &[u8], source: Source) -> Result<(), Misfit> {
        match source {
            Source::Caller => decode_new::<A>(argument).map(drop),
            Source::Save => decode::<A>(argument).map(drop),
        }
    }

    fn call(&self, s: &mut Script<'_, '_, W>, argument: &[u8]) {
        match decode(argument) {
            Ok(argument) => self.0(s, argument),
            Err(why) => resume_unwind(Box::new(Failed(misfit(s.cursor.path, &why)))),
        }
    }
}

/// Why the script of this name cannot have an argument.
#[cold]
pub(super) fn misfit(name: &str, why: &Misfit) -> String {
    let name = Excerpt(name);
    match why {
        Misfit::Unordered(_) => format!("the argument of `{name}` cannot be saved: {why}"),
        Misfit::Other(_) => format!("script `{name}` takes another type of argument: {why}"),
    }
}
