//! Waits that run once a frame with no switch of stacks.

use std::rc::Rc;

use sinew::Cx;

use crate::executor::Tasks;
use crate::harness::Contest;
use crate::patrol::task;
use crate::polled::Polled;
use crate::world::{DT, Fibers, Frames, World, reach};

const ENTITIES: usize = 100_000;

pub fn walk_fiber(cx: &mut Cx<World>, guard: usize) {
    for goal in [-reach(guard), reach(guard)].into_iter().cycle() {
        cx.each_frame(move |world, _| world.step_towards(guard, goal).then_some(()));
    }
}

/// One or two seconds, so that `t` is exact however it is computed.
fn tween_length(id: usize) -> f32 {
    (1 + id % 2) as f32
}

pub fn tween_fiber(cx: &mut Cx<World>, id: usize) {
    loop {
        cx.tween(tween_length(id), move |world, t| world.positions[id] = (t * 100.0 + 0.3) as i32);
    }
}

pub async fn tween_task(game: Rc<impl Frames>, id: usize) {
    loop {
        let (length, mut elapsed) = (tween_length(id), 0.0);
        while elapsed < length {
            game.world().borrow_mut().positions[id] = (elapsed / length * 100.0 + 0.3) as i32;
            game.next_frame().await;
            elapsed += DT;
        }
        game.world().borrow_mut().positions[id] = 100;
    }
}

/// The frame of an entity's next move. They come about a second apart.
fn next_move(world: &World, id: usize) -> u32 {
    world.positions[id] as u32 * 60 + id as u32 % 60
}

fn until_fiber(cx: &mut Cx<World>, id: usize) {
    loop {
        cx.wait_until(move |world| world.frame > next_move(world, id));
        cx.world().positions[id] += 1;
    }
}

async fn until_task(game: Rc<impl Frames>, id: usize) {
    let is_time = |world: &World| world.frame > next_move(world, id);
    loop {
        while !is_time(&game.world().borrow()) {
            game.next_frame().await;
        }
        game.world().borrow_mut().positions[id] += 1;
    }
}

pub fn run() {
    Contest::new("`each_frame`, of 10,000", 10_000, Fibers::new(10_000, walk_fiber))
        .against("polled futures", Some(1.5), Polled::new(10_000, task))
        .run(50);
    let compare = |title, fibers, target, polled, tasks| {
        Contest::new(format!("`{title}`, of 100,000"), ENTITIES, fibers)
            .against("polled futures", target, polled)
            .against("async-executor", Some(0.5), tasks)
            .run(9);
    };
    let n = ENTITIES;
    let (polled, tasks) = (Polled::new(n, task), Tasks::new(n, task));
    compare("each_frame", Fibers::new(n, walk_fiber), Some(1.5), polled, tasks);
    let (polled, tasks) = (Polled::new(n, tween_task), Tasks::new(n, tween_task));
    compare("tween", Fibers::new(n, tween_fiber), None, polled, tasks);
    let (polled, tasks) = (Polled::new(n, until_task), Tasks::new(n, until_task));
    compare("wait_until", Fibers::new(n, until_fiber), None, polled, tasks);
}
