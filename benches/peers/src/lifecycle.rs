//! Spawning, finishing and cancelling.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;
use sinew::{Cx, Group};

use crate::executor::Tasks;
use crate::harness::{Contest, Plain, Work};
use crate::world::{Fibers, World};

const BATCH: usize = 1_000;
const BULLETS: usize = 5_000;

fn spawn_and_finish() {
    let fibers = |fibers: &mut Fibers| {
        for id in 0..BATCH {
            fibers.scheduler.spawn(move |cx| cx.world().positions[id] += 1);
        }
        fibers.step();
    };
    let tasks = |tasks: &mut Tasks| {
        for id in 0..BATCH {
            let game = tasks.game.clone();
            tasks
                .executor
                .spawn(async move { game.world.borrow_mut().positions[id] += 1 })
                .detach();
        }
        tasks.step();
    };
    Contest::new("spawn and finish", BATCH, Plain(Fibers::empty(BATCH), fibers, Work::checksum))
        .against("async-executor", Some(0.7), Plain(Tasks::empty(BATCH), tasks, Work::checksum))
        .run(100);
}

/// A local whose drop is counted.
struct Local(Rc<Cell<u64>>);

impl Drop for Local {
    fn drop(&mut self) {
        self.0.update(|drops| drops + 1);
    }
}

struct Cancel {
    fibers: Fibers,
    handles: Vec<sinew::Handle<()>>,
    drops: Rc<Cell<u64>>,
}

impl Work for Cancel {
    fn prepare(&mut self) {
        for _ in 0..BATCH {
            let local = Local(self.drops.clone());
            self.handles.push(self.fibers.scheduler.spawn(move |cx| {
                let _local = local;
                cx.next_frame();
            }));
        }
        self.fibers.step();
    }

    fn step(&mut self) {
        self.handles.drain(..).for_each(|handle| handle.cancel());
        self.fibers.step();
    }

    fn checksum(&self) -> u64 {
        self.drops.get()
    }
}

#[derive(Default)]
struct ForceUnwind {
    coroutines: Vec<Coroutine<(), (), ()>>,
    drops: Rc<Cell<u64>>,
}

impl Work for ForceUnwind {
    fn prepare(&mut self) {
        let mut stacks: Vec<_> = self.coroutines.drain(..).map(Coroutine::into_stack).collect();
        stacks.resize_with(BATCH, || DefaultStack::new(256 << 10).unwrap());
        for stack in stacks {
            let local = Local(self.drops.clone());
            let mut coroutine = Coroutine::with_stack(stack, move |y, ()| {
                let _local = local;
                y.suspend(());
            });
            coroutine.resume(());
            self.coroutines.push(coroutine);
        }
    }

    fn step(&mut self) {
        self.coroutines.iter_mut().for_each(Coroutine::force_unwind);
    }

    fn checksum(&self) -> u64 {
        self.drops.get()
    }
}

/// A screen of bullets, cleared by `clear`.
struct Screen {
    fibers: Fibers,
    bullets: Group,
    clear: fn(&mut Screen),
}

impl Screen {
    fn new(clear: fn(&mut Self)) -> Self {
        let fibers = Fibers::empty(BULLETS + 1);
        Self { bullets: fibers.scheduler.root().clone(), fibers, clear }
    }
}

/// The last position says whether the screen has been cleared.
fn bullet(cx: &mut Cx<World>, id: usize) {
    while cx.peek().positions[BULLETS] == 0 {
        cx.world().positions[id] += 1;
        cx.next_frame();
    }
}

impl Work for Screen {
    fn prepare(&mut self) {
        self.bullets = self.fibers.scheduler.root().child("bullets");
        for id in 0..BULLETS {
            self.fibers.scheduler.spawn_with(&self.bullets, move |cx| bullet(cx, id));
        }
        self.fibers.step();
    }

    fn step(&mut self) {
        (self.clear)(self);
        self.fibers.step();
        self.fibers.world.positions[BULLETS] = 0;
        assert!(self.fibers.scheduler.is_empty());
    }

    fn checksum(&self) -> u64 {
        self.fibers.checksum()
    }
}

pub fn run() {
    spawn_and_finish();

    let cancel = Cancel { fibers: Fibers::empty(0), handles: Vec::new(), drops: Rc::default() };
    Contest::new("cancel a suspended fiber", BATCH, cancel)
        .against("corosensei's `force_unwind`", Some(1.2), ForceUnwind::default())
        .run(5);

    let returning = Screen::new(|screen| screen.fibers.world.positions[BULLETS] = 1);
    Contest::new("clear 5,000 bullets by cancelling", 1, Screen::new(|s| s.bullets.cancel()))
        .against("by returning", None, returning)
        .run(3);
}
