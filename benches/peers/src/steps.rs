//! Waits that run once a frame with no switch of stacks.

use std::rc::Rc;

use sinew::Cx;

use crate::executor::{Game, Tasks};
use crate::harness::Contest;
use crate::world::{DT, Fibers, World, reach};

const ENTITIES: usize = 100_000;

fn walk_fiber(cx: &mut Cx<World>, guard: usize) {
    for goal in [-reach(guard), reach(guard)].into_iter().cycle() {
        cx.each_frame(move |world, _| world.step_towards(guard, goal).then_some(()));
    }
}

/// One or two seconds, so that `t` is exact however it is computed.
fn tween_length(id: usize) -> f32 {
    (1 + id % 2) as f32
}

fn tween_fiber(cx: &mut Cx<World>, id: usize) {
    loop {
        cx.tween(tween_length(id), move |world, t| world.positions[id] = (t * 100.0 + 0.3) as i32);
    }
}

async fn tween_task(game: Rc<Game>, id: usize) {
    loop {
        let (length, mut elapsed) = (tween_length(id), 0.0);
        while elapsed < length {
            game.world.borrow_mut().positions[id] = (elapsed / length * 100.0 + 0.3) as i32;
            game.next_frame().await;
            elapsed += DT;
        }
        game.world.borrow_mut().positions[id] = 100;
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

async fn until_task(game: Rc<Game>, id: usize) {
    let is_time = |world: &World| world.frame > next_move(world, id);
    loop {
        while !is_time(&game.world.borrow()) {
            game.next_frame().await;
        }
        game.world.borrow_mut().positions[id] += 1;
    }
}

pub fn run() {
    let compare = |title, fibers, tasks| {
        Contest::new(title, ENTITIES, fibers).against("async-executor", Some(0.5), tasks).run(9);
    };
    let n = ENTITIES;
    compare(
        "`each_frame`, of 100,000",
        Fibers::new(n, walk_fiber),
        Tasks::new(n, crate::patrol::task),
    );
    compare("`tween`, of 100,000", Fibers::new(n, tween_fiber), Tasks::new(n, tween_task));
    compare("`wait_until`, of 100,000", Fibers::new(n, until_fiber), Tasks::new(n, until_task));
}
