//! The worst frame of a run, beside the median frame of the same run.

use crate::harness::{Plain, Work, duration, median, print_row, time_step};
use crate::world::Fibers;
use crate::{patrol, sleep};

const RUNS: usize = 3;

/// A frame counts for its best time in several runs. A hitch of Sinew's own
/// comes in the same frame each time, and the machine's noise does not.
fn report<T: Work>(title: &str, frames: usize, target: Option<f64>, make: impl Fn() -> T) {
    let mut best = vec![f64::INFINITY; frames];
    for _ in 0..RUNS {
        sinew::stacks::trim();
        let mut work = make();
        best.iter_mut().for_each(|best| *best = time_step(&mut work).min(*best));
    }
    let (worst, median) = (best.iter().copied().fold(0.0, f64::max), median(best));
    let title = format!("the worst frame: {title}");
    print_row(
        &title,
        &duration(worst),
        "its median frame",
        &duration(median),
        worst / median,
        target,
    );
}

fn warmed(mut fibers: Fibers) -> Fibers {
    (0..3).for_each(|_| fibers.step());
    fibers
}

pub fn run() {
    report("10,000 patrols", 600, None, || warmed(Fibers::new(10_000, patrol::fiber)));
    // Long enough for two turns of the wheel.
    report("100,000 sleepers", 2_400, None, || sleep::settled(Fibers::new(100_000, sleep::fiber)));

    let grow = |fibers: &mut Fibers| {
        (0..100).for_each(|id| drop(fibers.scheduler.spawn(move |cx| sleep::hibernate(cx, id))));
        fibers.step();
    };
    report("growing to 100,000, by 100 cold stacks a frame", 1_000, None, || {
        Plain(Fibers::empty(0), grow, Work::checksum)
    });
    report("10,000 patrols, while 100,000 idle stacks are released", 6_000, Some(1.5), || {
        let fibers = Fibers::new(10_000, patrol::fiber);
        (0..100_000).for_each(|_| drop(fibers.scheduler.spawn(|_| ())));
        warmed(fibers)
    });
}
