//! Spawning, finishing and cancelling.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;

use crate::executor::Tasks;
use crate::harness::{Contest, Plain, Work};
use crate::world::Fibers;

const BATCH: usize = 1_000;

pub fn spawning_fibers() -> impl Work {
    let fibers = |fibers: &mut Fibers| {
        for id in 0..BATCH {
            fibers.scheduler.spawn(move |cx| cx.world().positions[id] += 1);
        }
        fibers.step();
    };
    Plain(Fibers::empty(BATCH), fibers, Work::checksum)
}

pub fn spawning_tasks() -> impl Work {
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
    Plain(Tasks::empty(BATCH), tasks, Work::checksum)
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
        stacks.resize_with(BATCH, || DefaultStack::new(sinew::stacks::DEFAULT_SIZE).unwrap());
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

pub fn run() {
    Contest::new("spawn and finish", BATCH, spawning_fibers())
        .against("async-executor", Some(0.7), spawning_tasks())
        .run(100);

    let cancel = Cancel { fibers: Fibers::empty(0), handles: Vec::new(), drops: Rc::default() };
    Contest::new("cancel a suspended fiber", BATCH, cancel)
        .against("corosensei's `force_unwind`", Some(1.2), ForceUnwind::default())
        .run(5);
}
