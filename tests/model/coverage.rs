//! The situations that random programs must reach for the comparison to mean much.

macro_rules! cases {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The reference notes each as it meets it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Case {
            $($(#[$doc])* $name,)*
        }

        impl Case {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

cases! {
    TimeoutFired,
    /// A wait returned although a timeout around it had run out.
    WaitTiedWithTimeout,
    /// One frame passed a timeout and then the timer inside it.
    TimeoutOvertookTimer,
    CancelOnFired,
    /// A timeout or a `cancel_on` unwound branches or arms.
    ScopeTookChildren,
    /// An arm that had started lost.
    RaceLost,
    EarlierArmWentFirst,
    /// An arm panicked while another was waiting.
    ArmPanicked,
    ArmExited,
    /// A wake-up was held, and let go when the pause ended.
    WakeUpHeldByPause,
    FrameHeldByPause,
    CancelledWhilePaused,
    CancelledBeforeStart,
    /// A fiber returned or panicked, and so cancelled a branch.
    BranchOutlivedParent,
    ScaledMidWait,
    TimersTied,
    LaterTimerWentFirst,
    ConditionCameTrue,
    CleanupInUnwind,
    PanicReceived,
    PanicReported,
    SeveralStepsInOneFrame,
    TimerInFixed,
    ResumedWithoutSteps,
    /// A fiber was woken for a phase that had already run, or was yet to.
    WokenForAnotherPhase,
    /// A wait on an emitter got a firing that had come before the fiber's turn.
    LaterFiringHeard,
    ArmHeardCallersFiring,
    FiringKeptThroughPause,
    TaskArrived,
    TweenEnded,
    BodyInterrupted,
    BodyAbandoned,
    StateLeftForAnother,
    StateFrozenByInterrupt,
    BehaviourTakenOver,
    /// A selector tested its conditions ahead of a branch that was due first.
    SelectorWentFirst,
}
