//! Where a fiber is, and every move that it can make.
//!
//! ```text
//!              ┌───────── park ─────────► Parked ── make_ready ─┐
//!              │                                                ▼
//!  Ended ◄─ Running ◄─────────────── run ──────────────────── Ready ◄──┐
//!    │         │ ▲                                              │      │
//!    │         │ └─── run ────┐                                hold    │ the pause
//!    │         ▼              │                                 ▼      │ ends
//!    │    wait_for_frame ─► NextFrame ◄───────────────────────► Held ──┘
//!    └─ begin ─► Parked
//! ```
//!
//! A wake-up makes any suspended fiber `Ready`, and cancellation runs it from
//! wherever it is. Nothing is ever searched for in a queue: each move takes a new
//! *serial*, and an entry that bears an older one is stale.

use std::cell::Cell;

use crate::scheduler::phase::Phase;

/// It is aligned so that one store changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(4))]
pub(crate) enum Status {
    /// The record lasts while handles to it do.
    Ended(Ending),
    /// On the call stack: running, running another fiber, or in its callback.
    Running { is_woken: bool },
    /// Reachable only through a waker or a timer.
    Parked,
    /// Listed once in this phase's queue.
    Ready(Phase, Cause),
    /// Listed once for this phase's next frame, which may have begun. It has the
    /// low bits of the frame in which it was listed.
    NextFrame(Phase, u8),
    /// Its turn came while it was paused. Unless it is owed that turn, it goes
    /// back to waiting for a frame when the pause ends.
    Held { phase: Phase, is_owed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Returned,
    Cancelled,
    /// The error is in the record's extras.
    Failed,
}

/// Why a fiber is ready. A phase serves them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Frames,
    Timer,
    Wake,
    /// It lives in `Fixed`, and its real time has come while no steps do. It ranks as woken.
    NoSteps,
}

pub(crate) struct StatusCell {
    serial: Cell<u32>,
    status: Cell<Status>,
}

impl Default for StatusCell {
    fn default() -> Self {
        Self { serial: Cell::new(0), status: Cell::new(Status::Ended(Ending::Returned)) }
    }
}

impl StatusCell {
    #[inline(always)]
    pub fn get(&self) -> Status {
        self.status.get()
    }

    #[inline(always)]
    pub fn serial(&self) -> u32 {
        self.serial.get()
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        matches!(self.get(), Status::Ended(_))
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        matches!(self.get(), Status::Running { .. })
    }

    #[inline]
    pub fn begin(&self) {
        debug_assert!(self.has_ended());
        self.status.set(Status::Parked);
    }

    #[inline(always)]
    pub fn run(&self) {
        debug_assert!(!self.has_ended() && !self.is_running());
        self.status.set(Status::Running { is_woken: false });
    }

    /// The same for a fiber that is still listed somewhere.
    #[inline]
    pub fn run_out_of_turn(&self, serial: u32) {
        self.run();
        self.serial.set(serial);
    }

    /// Notes a wake-up that came while the fiber checked its wait, or forgets one.
    #[inline]
    pub fn set_woken(&self, is_woken: bool) {
        debug_assert!(self.is_running());
        self.status.set(Status::Running { is_woken });
    }

    #[inline]
    pub fn park(&self, serial: u32) {
        debug_assert!(self.is_running());
        self.set(Status::Parked, serial);
    }

    #[inline]
    pub fn make_ready(&self, phase: Phase, cause: Cause, serial: u32) {
        debug_assert!(!self.has_ended());
        self.set(Status::Ready(phase, cause), serial);
    }

    #[inline(always)]
    pub fn wait_for_frame(&self, phase: Phase, frame: u8, serial: u32) {
        debug_assert!(!self.has_ended() && self.get() != Status::Parked);
        self.set(Status::NextFrame(phase, frame), serial);
    }

    /// The same for a running fiber, with a `NextFrame` that many share.
    #[inline(always)]
    pub fn wait_for_frame_as(&self, waiting: &Status, serial: u32) {
        debug_assert!(self.is_running() && matches!(waiting, Status::NextFrame(..)));
        self.set(*waiting, serial);
    }

    /// The fiber is as it was, in another place in its queue.
    pub fn change_place(&self, serial: u32) {
        debug_assert!(matches!(self.get(), Status::Ready(..) | Status::NextFrame(..)));
        self.serial.set(serial);
    }

    pub fn hold(&self, phase: Phase, is_owed: bool, serial: u32) {
        debug_assert!(matches!(self.get(), Status::Ready(..) | Status::NextFrame(..)));
        self.set(Status::Held { phase, is_owed }, serial);
    }

    /// A held fiber is woken, and keeps its place among the held.
    pub fn owe_turn(&self, phase: Phase) {
        debug_assert!(matches!(self.get(), Status::Held { .. }));
        self.status.set(Status::Held { phase, is_owed: true });
    }

    /// A suspended fiber is as it was at an earlier moment.
    pub fn put_back(&self, status: Status, serial: u32) {
        debug_assert!(!self.has_ended() && !self.is_running());
        self.set(status, serial);
    }

    /// `Parked` is for a fiber that was refused at birth.
    #[inline]
    pub fn end(&self, ending: Ending, serial: u32) {
        debug_assert!(self.is_running() || self.get() == Status::Parked);
        self.set(Status::Ended(ending), serial);
    }

    #[inline(always)]
    fn set(&self, status: Status, serial: u32) {
        self.status.set(status);
        self.serial.set(serial);
    }
}
