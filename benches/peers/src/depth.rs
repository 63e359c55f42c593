//! The patrol, with its wait under more calls. A fiber resumes where it stopped, and a
//! future is polled from the top.

use std::hint::black_box;
use std::rc::Rc;

use sinew::Cx;

use crate::harness::Contest;
use crate::polled::{Polled, Stage};
use crate::world::{Fibers, Frames, World, reach};

const GUARDS: usize = 10_000;

#[inline(never)]
fn walk_1(cx: &mut Cx<World>, guard: usize, goal: i32) {
    while !cx.world().step_towards(guard, goal) {
        cx.next_frame();
    }
}

async fn stroll_1(stage: &Stage, guard: usize, goal: i32) {
    while !stage.world().borrow_mut().step_towards(guard, goal) {
        stage.next_frame().await;
    }
}

/// Each level has something else that it might wait for, as a real script's does.
macro_rules! levels {
    ($($walk:ident $stroll:ident: $inner_walk:ident $inner_stroll:ident,)*) => {$(
        #[inline(never)]
        fn $walk(cx: &mut Cx<World>, guard: usize, goal: i32) {
            $inner_walk(cx, guard, goal);
            if black_box(false) {
                cx.next_frame();
            }
        }

        async fn $stroll(stage: &Stage, guard: usize, goal: i32) {
            $inner_stroll(stage, guard, goal).await;
            if black_box(false) {
                stage.next_frame().await;
            }
        }
    )*};
}

levels! {
    walk_2 stroll_2: walk_1 stroll_1,
    walk_3 stroll_3: walk_2 stroll_2,
    walk_4 stroll_4: walk_3 stroll_3,
    walk_5 stroll_5: walk_4 stroll_4,
    walk_6 stroll_6: walk_5 stroll_5,
    walk_7 stroll_7: walk_6 stroll_6,
    walk_8 stroll_8: walk_7 stroll_7,
}

macro_rules! compare {
    ($depth:literal, $walk:ident, $stroll:ident) => {
        let fiber = |cx: &mut Cx<World>, guard| {
            loop {
                $walk(cx, guard, -reach(guard));
                $walk(cx, guard, reach(guard));
            }
        };
        let future = async |stage: Rc<Stage>, guard| {
            loop {
                $stroll(&stage, guard, -reach(guard)).await;
                $stroll(&stage, guard, reach(guard)).await;
            }
        };
        let title = concat!("a turn, of 10,000, at call depth ", $depth);
        Contest::new(title, GUARDS, Fibers::new(GUARDS, fiber))
            .against("polled futures", None, Polled::new(GUARDS, future))
            .run(50);
    };
}

/// Says whether the guard has arrived. The fiber returns from here in every turn, and the
/// processor cannot predict a return that follows a switch of stacks.
#[inline(never)]
fn take_step(cx: &mut Cx<World>, guard: usize, goal: i32) -> bool {
    let has_arrived = cx.world().step_towards(guard, goal);
    if !has_arrived {
        cx.next_frame();
    }
    has_arrived
}

fn walk_by_steps(cx: &mut Cx<World>, guard: usize) {
    loop {
        while !take_step(cx, guard, -reach(guard)) {}
        while !take_step(cx, guard, reach(guard)) {}
    }
}

async fn stroll_by_steps(stage: Rc<Stage>, guard: usize) {
    async fn take_step(stage: &Stage, guard: usize, goal: i32) -> bool {
        let has_arrived = stage.world().borrow_mut().step_towards(guard, goal);
        if !has_arrived {
            stage.next_frame().await;
        }
        has_arrived
    }
    loop {
        while !take_step(&stage, guard, -reach(guard)).await {}
        while !take_step(&stage, guard, reach(guard)).await {}
    }
}

pub fn run() {
    let title = "a turn that returns from a helper, of 10,000";
    Contest::new(title, GUARDS, Fibers::new(GUARDS, walk_by_steps))
        .against("polled futures", None, Polled::new(GUARDS, stroll_by_steps))
        .against("a plain turn", None, Fibers::new(GUARDS, crate::patrol::fiber))
        .run(50);
    compare!(1, walk_1, stroll_1);
    compare!(4, walk_4, stroll_4);
    compare!(8, walk_8, stroll_8);
}
