//! Combat as it is first written: each behaviour is an endless loop, and is unwound. The helpers
//! are not inlined, as those of a real game would be too large to be.

use std::hint::black_box;

use sinew::{Cx, Emitter};

use super::{Plan, World, has_weapon, route};
use crate::world::DT;

#[inline(never)]
pub fn life(cx: &mut Cx<World>, id: usize, alarm: &Emitter) {
    loop {
        think(cx, id, alarm);
    }
}

#[inline(never)]
fn think(cx: &mut Cx<World>, id: usize, alarm: &Emitter) {
    match cx.world().plan(id) {
        Plan::Patrol => _ = cx.cancel_on(alarm, |cx| patrol(cx, id)),
        Plan::Chase { frames } => _ = cx.race(|cx| chase(cx, id), |cx| cx.wait_frames(frames)),
        Plan::Attack { frames } => _ = cx.timeout(frames as f32 * DT, |cx| attack(cx, id)),
    }
}

#[inline(never)]
fn patrol(cx: &mut Cx<World>, id: usize) {
    let route = route();
    for &by in route.iter().cycle() {
        walk(cx, id, by);
    }
}

#[inline(never)]
fn walk(cx: &mut Cx<World>, id: usize, by: i32) {
    for _ in 0..black_box(2) {
        stride(cx, id, by);
    }
}

#[inline(never)]
fn stride(cx: &mut Cx<World>, id: usize, by: i32) {
    let frames = cx.world().stride_length(id);
    cx.wait_frames(frames);
    cx.world().shift(id, by);
}

#[inline(never)]
fn chase(cx: &mut Cx<World>, id: usize) {
    loop {
        follow(cx, id);
    }
}

#[inline(never)]
fn follow(cx: &mut Cx<World>, id: usize) {
    for _ in 0..black_box(16) {
        cx.next_frame();
        cx.world().shift(id, 3);
    }
}

#[inline(never)]
fn attack(cx: &mut Cx<World>, id: usize) {
    if !has_weapon(id) {
        loop {
            combo(cx, id);
        }
    }
    let cx = &mut *cx.defer(|world| world.sheathed += 1);
    loop {
        combo(cx, id);
    }
}

#[inline(never)]
fn combo(cx: &mut Cx<World>, id: usize) {
    for blow in 0..black_box(3) {
        swing(cx, id, blow);
    }
}

#[inline(never)]
fn swing(cx: &mut Cx<World>, id: usize, blow: i32) {
    stride(cx, id, blow);
    stride(cx, id, 5);
    // Or the last call would be a jump, and leave no frame to unwind.
    black_box(());
}
