//! Guards who patrol, as fibers and as futures that are polled once a frame.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use sinew::{Cx, Scheduler};

type World = Rc<[Cell<i32>]>;

/// Says whether the guard had already arrived.
fn step_towards(world: &World, guard: usize, goal: i32) -> bool {
    let x = &world[guard];
    x.replace(x.get() + (goal - x.get()).signum()) == goal
}

fn reach(guard: usize) -> i32 {
    20 + guard as i32 % 13
}

fn fiber(cx: &mut Cx<World>, guard: usize) {
    fn walk_to(cx: &mut Cx<World>, guard: usize, goal: i32) {
        while !step_towards(cx.peek(), guard, goal) {
            cx.next_frame();
        }
    }
    loop {
        walk_to(cx, guard, -reach(guard));
        walk_to(cx, guard, reach(guard));
    }
}

async fn task(world: World, guard: usize) {
    async fn walk_to(world: &World, guard: usize, goal: i32) {
        while !step_towards(world, guard, goal) {
            let mut answer = Poll::Pending;
            poll_fn(|_| std::mem::replace(&mut answer, Poll::Ready(()))).await;
        }
    }
    loop {
        walk_to(&world, guard, -reach(guard)).await;
        walk_to(&world, guard, reach(guard)).await;
    }
}

#[derive(Default)]
struct Game {
    world: World,
    scheduler: Scheduler<World>,
    tasks: Vec<Pin<Box<dyn Future<Output = ()>>>>,
}

thread_local! {
    static GAME: RefCell<Game> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn start(guards: usize, as_fibers: bool) {
    GAME.with_borrow_mut(|game| {
        game.world = vec![Cell::new(0); guards].into();
        for guard in 0..guards {
            if as_fibers {
                game.scheduler.spawn(move |cx| fiber(cx, guard));
            } else {
                game.tasks.push(Box::pin(task(game.world.clone(), guard)));
            }
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn tick_fibers() {
    GAME.with_borrow_mut(|game| game.scheduler.tick(&mut game.world, 1.0 / 60.0));
}

#[unsafe(no_mangle)]
extern "C" fn poll_tasks() {
    let mut context = Context::from_waker(Waker::noop());
    GAME.with_borrow_mut(|game| {
        game.tasks.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
    });
}

#[unsafe(no_mangle)]
extern "C" fn checksum() -> i32 {
    let mix = |sum: i32, x: &Cell<i32>| sum.wrapping_mul(31).wrapping_add(x.get());
    GAME.with_borrow(|game| game.world.iter().fold(0, mix))
}

fn main() {}
