//! Lengths of time as users give them, and as the clocks count them.

use std::time::Duration;

pub(crate) type Nanos = u64;

/// A length or deadline that no clock reaches.
pub(crate) const NEVER: u64 = u64::MAX;

const NANOS_PER_SECOND: f64 = 1e9;

/// A length of time: `f32` or `f64` seconds, or a [`Duration`].
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a length of time",
    note = "pass seconds as `f32` or `f64` (`2.0`, not `2`), or a `Duration`"
)]
pub trait Seconds: sealed::Length {}

impl Seconds for f32 {}
impl Seconds for f64 {}
impl Seconds for Duration {}

mod sealed {
    /// What is wrong with a number of seconds.
    #[derive(Debug)]
    pub enum Invalid {
        Negative,
        NaN,
    }

    pub trait Length: Copy + std::fmt::Debug {
        /// Rounded to nanoseconds; `NEVER` if there are too many.
        fn nanos(self) -> Result<u64, Invalid>;
    }
}

use sealed::{Invalid, Length};

impl Length for f64 {
    #[inline]
    fn nanos(self) -> Result<Nanos, Invalid> {
        match self {
            0.0.. => Ok((self * NANOS_PER_SECOND + 0.5) as Nanos),
            ..0.0 => Err(Invalid::Negative),
            _ => Err(Invalid::NaN),
        }
    }
}

impl Length for f32 {
    /// `0.1f32` is 1.5 ns over a tenth of a second, but its author meant a
    /// tenth. So prefer a round length that is the same `f32`.
    #[inline]
    fn nanos(self) -> Result<Nanos, Invalid> {
        let exact = f64::from(self).nanos()?;
        let rounded = [1_000_000, 1_000].map(|unit| exact.saturating_add(unit / 2) / unit * unit);
        let meant = |&nanos: &Nanos| exact != NEVER && to_seconds(nanos) as f32 == self;
        Ok(rounded.into_iter().find(meant).unwrap_or(exact))
    }
}

impl Length for Duration {
    #[inline]
    fn nanos(self) -> Result<Nanos, Invalid> {
        Ok(self.as_nanos().try_into().unwrap_or(NEVER))
    }
}

#[inline]
pub(crate) fn to_seconds(nanos: Nanos) -> f64 {
    nanos as f64 / NANOS_PER_SECOND
}

/// As near as an `i64` can come.
pub(crate) fn difference(left: u64, right: u64) -> i64 {
    (i128::from(left) - i128::from(right)).clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64
}

/// How early a wait of this length may end. It absorbs the rounding of `dt`,
/// so that a second is 60 frames however 1/60 was written.
#[inline]
pub(crate) fn slack(length: Nanos) -> Nanos {
    (length / 1_000_000).min(1_000_000)
}

/// The length of a wait. A negative one is zero.
#[inline]
#[track_caller]
pub(crate) fn wait_length(length: impl Seconds) -> Nanos {
    match length.nanos() {
        Ok(nanos) => nanos,
        Err(Invalid::Negative) => 0,
        Err(Invalid::NaN) => {
            panic!("cannot wait for NaN seconds; check the arithmetic that gave this length")
        }
    }
}

/// How much longer or shorter something is to be.
#[track_caller]
pub(crate) fn change_in_length(change: impl Seconds) -> Nanos {
    let Ok(nanos) = change.nanos() else {
        panic!("cannot change a timer by {change:?}: give `extend` or `shorten` zero or more")
    };
    nanos
}

/// The length of a frame.
#[track_caller]
pub(crate) fn frame_length(dt: impl Seconds) -> Nanos {
    match dt.nanos() {
        Ok(nanos) if nanos != NEVER => nanos,
        _ => panic!("cannot advance the clocks by {dt:?}: `dt` must be finite, and zero or more"),
    }
}

/// A length that must not be zero. `what` names it in the panic.
#[track_caller]
pub(crate) fn positive_length(length: impl Seconds, what: &str) -> Nanos {
    match length.nanos() {
        Ok(nanos @ 1..) => nanos,
        _ => panic!("cannot use {length:?} as {what}: it must be at least a nanosecond"),
    }
}
