//! Guards who walk to and fro, all awake in every frame.

use std::rc::Rc;

use mlua::{Function, Lua, Table};
use sinew::Cx;

use crate::executor::{Game, Tasks};
use crate::harness::{Contest, Work, count};
use crate::world::{Fibers, Machines, Update, World, checksum, reach};

pub fn fiber(cx: &mut Cx<World>, guard: usize) {
    fn walk_to(cx: &mut Cx<World>, guard: usize, goal: i32) {
        while !cx.world().step_towards(guard, goal) {
            cx.next_frame();
        }
    }
    loop {
        walk_to(cx, guard, -reach(guard));
        walk_to(cx, guard, reach(guard));
    }
}

pub async fn task(game: Rc<Game>, guard: usize) {
    async fn walk_to(game: &Game, guard: usize, goal: i32) {
        while !game.world.borrow_mut().step_towards(guard, goal) {
            game.next_frame().await;
        }
    }
    loop {
        walk_to(&game, guard, -reach(guard)).await;
        walk_to(&game, guard, reach(guard)).await;
    }
}

struct Machine {
    guard: usize,
    goal: i32,
}

impl Update for Machine {
    fn update(&mut self, world: &mut World, _: f32) {
        while world.step_towards(self.guard, self.goal) {
            self.goal = -self.goal;
        }
    }
}

pub fn machines(guards: usize) -> Machines {
    Machines::new(guards, |guard| Machine { guard, goal: -reach(guard) })
}

/// The hand-written machines, with each one's state as far from the next as two
/// stacks are. It shows what a page for each guard costs, with no switch at all.
struct Scattered(Vec<Vec<i32>>, World);

impl Scattered {
    const STRIDE: usize = 276 * 1024 / size_of::<i32>();

    fn new(guards: usize) -> Self {
        let mut chunks: Vec<_> = (0..guards / 200).map(|_| vec![0; 200 * Self::STRIDE]).collect();
        Self::goals(&mut chunks).for_each(|(guard, goal)| *goal = -reach(guard));
        Self(chunks, World::new(guards))
    }

    fn goals(chunks: &mut [Vec<i32>]) -> impl Iterator<Item = (usize, &mut i32)> {
        let pages = chunks.iter_mut().flat_map(|chunk| chunk.chunks_mut(Self::STRIDE));
        // Staggered across cache lines, as stacks are.
        pages.enumerate().map(|(guard, page)| (guard, &mut page[guard % 32 * 16]))
    }
}

impl Work for Scattered {
    fn step(&mut self) {
        for (guard, goal) in Self::goals(&mut self.0) {
            while self.1.step_towards(guard, *goal) {
                *goal = -*goal;
            }
        }
    }

    fn checksum(&self) -> u64 {
        self.1.checksum()
    }
}

pub struct Coroutines {
    frame: Function,
    positions: Table,
    _lua: Lua,
}

impl Coroutines {
    pub fn new(guards: usize) -> Self {
        let lua = Lua::new();
        let (frame, positions) = lua.load(include_str!("patrol.lua")).call(guards).unwrap();
        Self { frame, positions, _lua: lua }
    }
}

impl Work for Coroutines {
    fn step(&mut self) {
        self.frame.call::<()>(()).unwrap();
    }

    fn checksum(&self) -> u64 {
        checksum(self.positions.sequence_values().map(Result::unwrap))
    }
}

pub fn run() {
    for (guards, frames, async_target, lua_target) in [
        (1_000, 500, Some(0.5), None),
        (10_000, 50, Some(0.7), Some(0.5)),
        (100_000, 9, Some(2.0), Some(1.0)),
        (1_000_000, 1, None, None),
    ] {
        Contest::new(format!("a patrol, of {}", count(guards)), guards, Fibers::new(guards, fiber))
            .against("async-executor", async_target, Tasks::new(guards, task))
            .against("LuaJIT", lua_target, Coroutines::new(guards))
            .against("state machines", None, machines(guards))
            .against("the same, a page each", None, Scattered::new(guards))
            .run(frames);
    }
}
