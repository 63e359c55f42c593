//! Guards who walk to and fro, all awake in every frame.

use std::rc::Rc;

use mlua::{Function, Lua, Table};
use sinew::Cx;

use crate::bare::{Bare, Turn};
use crate::executor::Tasks;
use crate::harness::{Contest, Work, count};
use crate::polled::Polled;
use crate::world::{Fibers, Frames, Machines, Update, World, checksum, reach};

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

pub fn bare(turn: &mut Turn, guard: usize) {
    fn walk_to(turn: &mut Turn, guard: usize, goal: i32) {
        while !turn.world().step_towards(guard, goal) {
            turn.next_frame();
        }
    }
    loop {
        walk_to(turn, guard, -reach(guard));
        walk_to(turn, guard, reach(guard));
    }
}

pub async fn task(game: Rc<impl Frames>, guard: usize) {
    async fn walk_to(game: &impl Frames, guard: usize, goal: i32) {
        while !game.world().borrow_mut().step_towards(guard, goal) {
            game.next_frame().await;
        }
    }
    loop {
        walk_to(&*game, guard, -reach(guard)).await;
        walk_to(&*game, guard, reach(guard)).await;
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

fn compare(guards: usize, frames: usize) {
    Contest::new(format!("a turn, of {}", count(guards)), guards, Fibers::new(guards, fiber))
        .against("polled futures", None, Polled::new(guards, task))
        .against("the bare loop", None, Bare::new(guards, bare))
        .against("async-executor", None, Tasks::new(guards, task))
        .against("LuaJIT", None, Coroutines::new(guards))
        .against("state machines", None, machines(guards))
        .run(frames);
}

pub fn run() {
    compare(1_000, 500);
    compare(10_000, 50);
    compare(100_000, 9);
}

pub fn run_million() {
    compare(1_000_000, 1);
}
