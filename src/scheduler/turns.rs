//! What is running at this moment, and how much has.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::thread::panicking;

use super::phase::Phase;

#[derive(Default)]
pub(super) struct Turns {
    /// That of the timeline that is being served.
    phase: Cell<Option<Phase>>,
    real_phase: Cell<Option<Phase>>,
    /// The last that began in this frame.
    last_real_phase: Cell<Option<Phase>>,
    /// Switches to a fiber's stack: in all, before this frame, and from within another turn.
    switches: Cell<u64>,
    earlier_switches: Cell<u64>,
    nested_switches: Cell<u64>,
    /// Whether whoever resumed the running fiber was itself unwinding.
    is_run_by_cleanup: Cell<bool>,
    /// On its way from the fiber that captured it.
    backtrace: Cell<Option<Backtrace>>,
}

impl Turns {
    /// Before the first frame, it is as if one had ended.
    pub fn new() -> Self {
        Self { last_real_phase: Cell::new(Some(Phase::EndOfFrame)), ..Self::default() }
    }

    #[inline]
    pub fn phase(&self) -> Option<Phase> {
        self.phase.get()
    }

    pub fn real_phase(&self) -> Option<Phase> {
        self.real_phase.get()
    }

    pub fn last_real_phase(&self) -> Option<Phase> {
        self.last_real_phase.get()
    }

    pub fn set_real_phase(&self, phase: Option<Phase>) {
        self.last_real_phase.update(|last| phase.or(last));
        self.real_phase.set(phase);
        self.phase.set(phase);
        self.is_run_by_cleanup.set(panicking());
    }

    pub fn set_last_real_phase(&self, phase: Option<Phase>) {
        self.last_real_phase.set(phase);
    }

    pub fn set_phase(&self, phase: Phase) {
        self.phase.set(Some(phase));
    }

    pub fn begin_frame(&self) {
        self.last_real_phase.set(None);
        self.earlier_switches.set(self.switches.get());
    }

    pub fn switches_this_frame(&self) -> u64 {
        self.switches.get() - self.earlier_switches.get()
    }

    #[inline(always)]
    pub fn count_switch(&self) {
        self.switches.update(|switches| switches + 1);
    }

    /// Differs from turn to turn. The arms that a turn starts and unwinds are part of it.
    #[inline]
    pub fn number(&self) -> u64 {
        self.switches.get() - self.nested_switches.get()
    }

    /// Runs `switch`, which makes one switch that has no turn of its own.
    #[inline(always)]
    pub fn nest(&self, switch: impl FnOnce()) {
        self.nested_switches.update(|switches| switches + 1);
        let outer = self.is_run_by_cleanup.replace(panicking());
        switch();
        self.is_run_by_cleanup.set(outer);
    }

    pub fn is_run_by_cleanup(&self) -> bool {
        self.is_run_by_cleanup.get()
    }

    pub fn replace_backtrace(&self, backtrace: Option<Backtrace>) -> Option<Backtrace> {
        self.backtrace.replace(backtrace)
    }
}
