//! The structure of gameplay code: groups, arms, timeouts, cleanup, interrupts,
//! skipping, tweens and budgets.
//!
//! A fiber spawned before the first step starts in frame 1, and 0.1 s is six
//! frames. In a log, `name@7` happened in frame 7 and `~name` is a cleanup.

#[path = "../rig/mod.rs"]
mod rig;
mod script;

mod all;
mod boss;
mod budget;
mod busy_arms;
mod cancel_on;
mod carried_time;
mod cleanup;
mod crowd;
mod cutscene;
mod dialogue;
mod errors;
mod first;
mod group_cancel;
mod group_time;
mod interrupt;
mod loading;
mod membership;
mod never;
mod permits;
mod race;
mod selector;
mod skip;
mod skip_timeline;
mod stackless;
mod testing;
mod timeout;
mod timer;
mod tween;
