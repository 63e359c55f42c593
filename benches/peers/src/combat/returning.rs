//! The same combat, written so that only a death unwinds. Each wait also watches for the end of
//! its behaviour, and `?` returns from there.

use std::hint::black_box;

use sinew::wait::{first, frames};
use sinew::{Cx, Either, Emitter};

use super::{Plan, World, has_weapon, route};

/// `None` once the behaviour is over.
type Going = Option<()>;

pub fn life(cx: &mut Cx<World>, id: usize, alarm: &Emitter) {
    loop {
        match cx.world().plan(id) {
            Plan::Patrol => _ = patrol(cx, id, alarm),
            Plan::Chase { frames } => chase(cx, id, frames),
            Plan::Attack { frames } => _ = attack(cx, id, frames),
        }
    }
}

fn patrol(cx: &mut Cx<World>, id: usize, alarm: &Emitter) -> Going {
    route().iter().cycle().try_for_each(|&by| walk(cx, id, by, alarm))
}

fn walk(cx: &mut Cx<World>, id: usize, by: i32, alarm: &Emitter) -> Going {
    for _ in 0..black_box(2) {
        let length = cx.world().stride_length(id);
        match cx.wait_for(first(alarm, frames(length))) {
            Either::Left(()) => return None,
            Either::Right(()) => cx.world().shift(id, by),
        }
    }
    Some(())
}

fn chase(cx: &mut Cx<World>, id: usize, mut frames: u32) {
    cx.next_frame();
    cx.each_frame(move |world, _| {
        world.shift(id, 3);
        frames -= 1;
        (frames == 0).then_some(())
    });
}

fn attack(cx: &mut Cx<World>, id: usize, mut frames: u32) -> Going {
    let cx = &mut *cx.defer(|world| world.sheathed += u64::from(has_weapon(id)));
    loop {
        for blow in 0..black_box(3) {
            strike(cx, id, blow, &mut frames)?;
            strike(cx, id, 5, &mut frames)?;
        }
    }
}

fn strike(cx: &mut Cx<World>, id: usize, by: i32, frames_left: &mut u32) -> Going {
    let length = cx.world().stride_length(id);
    cx.wait_frames(length.min(*frames_left));
    *frames_left = frames_left.checked_sub(length)?;
    cx.world().shift(id, by);
    Some(())
}
