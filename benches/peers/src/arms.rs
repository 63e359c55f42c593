//! The patrol, as an arm of a race whose other arm sleeps.

use sinew::Cx;

use crate::harness::Contest;
use crate::patrol;
use crate::world::{Fibers, World};

const GUARDS: usize = 10_000;

fn sleep(cx: &mut Cx<World>) {
    cx.wait_seconds(1e6);
}

/// The patrol is listed last at each level, so that every sleeper could have to go before it.
fn nested(cx: &mut Cx<World>, guard: usize, depth: usize) {
    match depth {
        0 => patrol::fiber(cx, guard),
        _ => _ = cx.race(sleep, |cx| nested(cx, guard, depth - 1)),
    }
}

pub fn guards(count: usize, depth: usize) -> Fibers {
    Fibers::new(count, move |cx, guard| nested(cx, guard, depth))
}

/// Plain patrols, with as many stacks between them as a race has.
fn guards_among_sleepers() -> Fibers {
    let fibers = Fibers::empty(GUARDS);
    for guard in 0..GUARDS {
        fibers.scheduler.spawn(sleep);
        fibers.scheduler.spawn(sleep);
        fibers.scheduler.spawn(move |cx| patrol::fiber(cx, guard));
    }
    fibers
}

pub fn run() {
    Contest::new("a turn in an arm, of 10,000", GUARDS, guards(GUARDS, 1))
        .against("a plain turn", Some(1.25), guards(GUARDS, 0))
        .against("one among as many sleepers", None, guards_among_sleepers())
        .run(50);
    Contest::new("a turn four races deep, of 10,000", GUARDS, guards(GUARDS, 4))
        .against("a plain turn", None, guards(GUARDS, 0))
        .run(50);
    let both = |cx: &mut Cx<World>, pair| {
        cx.all(|cx| patrol::fiber(cx, 2 * pair), |cx| patrol::fiber(cx, 2 * pair + 1));
    };
    let pairs = Fibers::empty(GUARDS);
    (0..GUARDS / 2).for_each(|pair| drop(pairs.scheduler.spawn(move |cx| both(cx, pair))));
    Contest::new("a turn in one of two busy arms, of 10,000", GUARDS, pairs)
        .against("a plain turn", None, guards(GUARDS, 0))
        .run(50);
}
