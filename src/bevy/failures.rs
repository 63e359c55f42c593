//! Passes fibers' failures to Bevy's error handler.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

use bevy_ecs::error::{ContextExt, ErrorContext, Severity};
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

use crate::{Error, Failure, Scheduler};

/// Sinew's handler has no world, so they wait here for the phase to end.
pub(super) struct Failures(Rc<RefCell<VecDeque<Failure>>>);

impl Failures {
    pub fn of(scheduler: &Scheduler<World>) -> Self {
        let failures = Rc::<RefCell<VecDeque<_>>>::default();
        let sink = Rc::downgrade(&failures);
        scheduler.on_error(move |failure| match sink.upgrade() {
            Some(sink) => sink.borrow_mut().push_back(failure.clone()),
            None => print(failure),
        });
        Self(failures)
    }
}

/// The app is going, and there is no handler left to call.
impl Drop for Failures {
    fn drop(&mut self) {
        self.0.take().iter().for_each(print);
    }
}

fn print(failure: &Failure) {
    crate::host::print(format_args!("sinew: {failure}"));
}

pub(super) fn raise(world: &World) {
    while let Some(failure) =
        world.get_non_send().and_then(|Failures(it)| it.borrow_mut().pop_front())
    {
        let error = to_bevy(&failure);
        // An app with no `LogPlugin` would say nothing.
        if error.severity() == Severity::Error && !log::log_enabled!(log::Level::Error) {
            print(&failure);
        }
        let context =
            ErrorContext::System { name: "fiber".into(), last_run: world.last_change_tick() };
        world.fallback_error_handler()(error, context);
    }
}

fn to_bevy(failure: &Failure) -> BevyError {
    let raised = match failure.error() {
        Error::Panicked(_) => return BevyError::new(Severity::Panic, failure.to_string()),
        Error::Failed(error) => error.downcast_ref().and_then(|it: &Raised| it.error.lock().take()),
        _ => None,
    };
    let named =
        |error| Err::<(), BevyError>(error).with_context(|| failure.label().to_string()).err();
    raised.and_then(named).unwrap_or_else(|| BevyError::error(failure.to_string()))
}

/// Bevy's error as a standard one, which it is not.
#[derive(Debug)]
pub(super) struct Raised {
    text: String,
    error: Mutex<Option<BevyError>>,
}

impl Raised {
    pub fn new(error: BevyError) -> Self {
        Self { text: error.to_string().trim_end().into(), error: Mutex::new(Some(error)) }
    }
}

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Raised {}
