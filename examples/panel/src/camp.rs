//! Guards who patrol until a thief makes a noise, and a gatekeeper with a bug.

use sinew::{Cx, Emitter, Permits, Scheduler};

pub struct Camp {
    noise: Emitter,
    /// Only two guards leave their posts at a time.
    searchers: Permits,
}

pub fn start(guards: usize) -> (Scheduler<Camp>, Camp) {
    let scheduler = Scheduler::new();
    scheduler.spawn(thief);
    scheduler.spawn(gatekeeper);
    let all = scheduler.root().child("guards");
    for number in 1..=guards {
        let own = all.child(format!("guard {number}"));
        scheduler.spawn_with(&own, guard);
        scheduler.spawn_each_frame_with(&own, flicker_torch);
    }
    (scheduler, Camp { noise: Emitter::named("noise"), searchers: Permits::new(2) })
}

fn guard(cx: &mut Cx<Camp>) {
    loop {
        cx.race(patrol, hears_thief);
        let _permit = cx.wait_for(cx.peek().searchers.clone());
        cx.wait_seconds(0.6);
    }
}

fn patrol(cx: &mut Cx<Camp>) {
    loop {
        cx.tween(0.7, |_, _| ());
        cx.wait_seconds(0.4);
    }
}

fn hears_thief(cx: &mut Cx<Camp>) {
    cx.wait_for(cx.peek().noise.clone());
}

fn flicker_torch(_: &mut Camp, _: f32) -> Option<()> {
    None
}

fn thief(cx: &mut Cx<Camp>) {
    loop {
        cx.wait_seconds(3.0);
        cx.peek().noise.fire(());
    }
}

/// Nobody else has been given this emitter, and the panel says so.
fn gatekeeper(cx: &mut Cx<Camp>) {
    cx.wait_for(Emitter::<()>::named("password"));
}
