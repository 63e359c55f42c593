//! Snapshots, backtraces, totals, slow-fiber reports and spans.

#[path = "../rig/mod.rs"]
mod rig;

mod backtraces;
mod fibers;
mod history;
mod names;
mod printing;
mod slow;
#[cfg(feature = "tracing")]
mod spans;
mod stuck;
mod totals;
mod waits;

/// Waits for good, on an emitter that another could fire.
fn idle(cx: &mut sinew::Cx<rig::World>) {
    let emitter = sinew::Emitter::<()>::new();
    cx.wait_for(emitter.clone());
}

/// Reads one fact about the oldest fiber, from a new snapshot.
fn oldest<T>(rig: &rig::Rig, fact: impl FnOnce(&sinew::FiberInfo) -> T) -> T {
    fact(rig.snapshot().fibers().next().expect("a fiber is alive"))
}

/// Calls `then` under at least `kib` KiB of locals.
#[inline(never)]
fn dig(kib: usize, then: &mut dyn FnMut()) {
    let mut ballast = [0_u8; 1024];
    std::hint::black_box(&mut ballast);
    if kib > 1 {
        dig(kib - 1, then)
    } else {
        then()
    }
    std::hint::black_box(&mut ballast);
}
