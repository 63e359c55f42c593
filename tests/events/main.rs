//! Events, tasks and futures, on the scheduler's thread and from others.

#[path = "../rig/mod.rs"]
mod rig;

mod background;
mod emitters;
mod fixture;
mod futures;
mod heavy;
mod latches;
mod listeners;
mod loops;
mod progress;
mod subscriptions;
mod tasks;
mod threads;
