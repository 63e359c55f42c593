//! The one error type, and the panics that it carries.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;

/// What `panic!` throws.
pub(crate) type Payload = Box<dyn Any + Send>;

type AnyError = dyn std::error::Error + Send + Sync;

/// What a closure returns when it uses `?` on errors of any type.
///
/// [`try_spawn`](crate::SchedulerRef::try_spawn) and its relatives fix this type, so
/// their closures need no annotation.
pub type Fallible<T = ()> = Result<T, Box<AnyError>>;

/// Why a fiber, a task or a wait gave no value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The fiber was cancelled, or called [`exit`](crate::Cx::exit).
    Cancelled,
    /// A timeout ran out.
    TimedOut,
    /// Whoever was to supply the value is gone.
    Abandoned,
    /// The fiber or job panicked.
    Panicked(Panic),
    /// The game's own error, returned or reported by a fiber or job.
    Failed(Arc<AnyError>),
    /// A limit was reached. The text names it and says how to raise it.
    Limit(String),
    /// The result has been taken already.
    Taken,
    /// A race had no arms.
    EmptyRace,
    /// A [`Fiber`](crate::Fiber) was run after it had returned.
    AlreadyFinished,
    /// A [`Fiber`](crate::Fiber) was run after it had failed.
    AlreadyFailed,
    /// A script could not be started, saved or loaded. The text says why.
    Script(String),
}

impl Error {
    pub(crate) fn panicked(payload: Payload) -> Self {
        Self::Panicked(Panic::new(payload))
    }
}

impl From<Box<AnyError>> for Error {
    /// Unwraps an `Error` that `?` boxed, and wraps any other as [`Error::Failed`].
    fn from(error: Box<AnyError>) -> Self {
        match error.downcast() {
            Ok(ours) => *ours,
            Err(theirs) => Self::Failed(theirs.into()),
        }
    }
}

/// Errors are equal when they are the same variant with the same text.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.to_string() == other.to_string()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "it was cancelled",
            Self::TimedOut => "it timed out",
            Self::Abandoned => "whoever was to supply the value is gone",
            Self::Panicked(panic) => return write!(f, "it panicked: {}", panic.message()),
            Self::Failed(error) => return write!(f, "{error}"),
            Self::Limit(text) | Self::Script(text) => text,
            Self::Taken => "its result has been taken already; only one waiter gets the value",
            Self::EmptyRace => "a race with no arms has no winner; check for an empty list first",
            Self::AlreadyFinished => "it has already finished",
            Self::AlreadyFailed => "it has already failed",
        })
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Failed(error) => error.source(),
            _ => None,
        }
    }
}

/// A caught panic. Clones share one payload.
#[derive(Clone)]
pub struct Panic(Arc<Caught>);

struct Caught {
    message: String,
    /// A payload is `Send` only; the lock makes it `Sync`.
    payload: Mutex<Option<Payload>>,
}

impl Panic {
    fn new(payload: Payload) -> Self {
        let message = panic_message(&payload).to_owned();
        let payload = Mutex::new(Some(payload));
        Self(Arc::new(Caught { message, payload }))
    }

    /// The text given to `panic!`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The value that was thrown, to downcast or to pass to
    /// [`resume_unwind`](std::panic::resume_unwind).
    ///
    /// If a clone has taken it already, this gives the message as a `String`.
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        let payload = self.0.payload.lock().take();
        payload.unwrap_or_else(|| Box::new(self.message().to_owned()))
    }
}

impl fmt::Debug for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Panic").field(&self.message()).finish()
    }
}

impl Drop for Caught {
    fn drop(&mut self) {
        discard(self.payload.get_mut().take());
    }
}

pub(crate) fn panic_message(payload: &Payload) -> &str {
    (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("(the payload is not text)")
}

/// Runs user code and stops any unwind that comes out of it.
#[inline(always)]
pub(crate) fn catch<T>(code: impl FnOnce() -> T) -> Result<T, Payload> {
    catch_unwind(AssertUnwindSafe(code))
}

/// Drops a user's value where a panic from its destructor has nowhere to go.
/// Such a panic is printed, and stopped here.
pub(crate) fn discard<T>(value: T) {
    let Err(payload) = catch(|| drop(value)) else {
        return;
    };
    crate::host::print_panic(&payload);
    // A payload whose own destructor panics could go on for ever.
    std::mem::forget(catch(|| drop(payload)));
}

/// Ends the process, for the few faults that no unwind can repair.
#[cold]
pub(crate) fn abort(message: fmt::Arguments<'_>) -> ! {
    crate::host::print_fatal(format_args!("sinew: {message}"));
    std::process::abort()
}
