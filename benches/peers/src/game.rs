//! A frame like a real game's. Of 10,000 entities, 8,000 sleep for 1 to 3 s, 1,500 wait
//! for one of 100 events and 500 tween. Each frame, one event fires, and ten sparks
//! start that live for half a second.

use std::cell::Cell;
use std::rc::Rc;

use sinew::Emitter;

use crate::harness::{Contest, Plain, Work};
use crate::polled::{Polled, Stage};
use crate::world::{DT, Fibers, Frames};
use crate::{sleep, steps};

const ENTITIES: usize = 10_000;
const EVENTS: usize = 100;
const SPARKS: usize = 10;

enum Role {
    Sleeper,
    Listener,
    Tweener,
}

fn role(id: usize) -> Role {
    match id % 20 {
        0 => Role::Tweener,
        1..=3 => Role::Listener,
        _ => Role::Sleeper,
    }
}

fn event_of(id: usize) -> usize {
    id / 20 % EVENTS
}

pub fn fibers() -> impl Work {
    let fibers = Fibers::empty(ENTITIES + 1);
    let events: Vec<Emitter> = (0..EVENTS).map(|_| Emitter::new()).collect();
    for id in 0..ENTITIES {
        let event = events[event_of(id)].clone();
        fibers.scheduler.spawn(move |cx| match role(id) {
            Role::Sleeper => sleep::fiber(cx, id),
            Role::Tweener => steps::tween_fiber(cx, id),
            Role::Listener => loop {
                cx.wait_for(&event);
                cx.world().positions[id] += 1;
            },
        });
    }
    let step = move |fibers: &mut Fibers| {
        events[fibers.world.frame as usize % EVENTS].fire(());
        for _ in 0..SPARKS {
            fibers.scheduler.spawn(|cx| {
                cx.wait_seconds(0.5);
                cx.world().positions[ENTITIES] += 1;
            });
        }
        fibers.step();
    };
    sleep::settled(Plain(fibers, step, Work::checksum))
}

async fn wait_seconds(stage: &Stage, mut left: f32) {
    while left > 0.0 {
        stage.next_frame().await;
        left -= DT;
    }
}

/// An event is a count of its firings, which its listeners look at each frame.
async fn entity(stage: Rc<Stage>, events: Rc<[Cell<u32>]>, id: usize) {
    match role(id) {
        Role::Sleeper => loop {
            let length = sleep::nap(&mut stage.world().borrow_mut(), id);
            wait_seconds(&stage, length).await;
        },
        Role::Tweener => steps::tween_task(stage, id).await,
        Role::Listener => loop {
            let event = &events[event_of(id)];
            let seen = event.get();
            while event.get() == seen {
                stage.next_frame().await;
            }
            stage.world().borrow_mut().positions[id] += 1;
        },
    }
}

fn futures() -> impl Work {
    let mut polled = Polled::empty(ENTITIES + 1);
    let events: Rc<[Cell<u32>]> = vec![Cell::new(0); EVENTS].into();
    (0..ENTITIES).for_each(|id| polled.spawn(entity(polled.stage.clone(), events.clone(), id)));
    let step = move |polled: &mut Polled| {
        events[polled.stage.world().borrow().frame as usize % EVENTS].update(|count| count + 1);
        for _ in 0..SPARKS {
            let stage = polled.stage.clone();
            polled.spawn(async move {
                wait_seconds(&stage, 0.5).await;
                stage.world().borrow_mut().positions[ENTITIES] += 1;
            });
        }
        polled.step();
    };
    sleep::settled(Plain(polled, step, Work::checksum))
}

pub fn run() {
    Contest::new("a game's frame, of 10,000 entities", 1, fibers())
        .against("polled futures", None, futures())
        .run(128);
}
