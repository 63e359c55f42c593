//! One switch into a coroutine and back, with no scheduler.

use std::hint::black_box;

use corosensei::Coroutine;
use genawaiter::GeneratorState;
use generator::Gn;
use sinew::{Fiber, Generator, Step};

use crate::harness::{Contest, Plain, Work};

const SWITCHES: usize = 100_000;

/// Folds what `next` gives, and feeds the sum back to it.
fn summing(mut next: impl FnMut(u64) -> u64 + 'static) -> impl Work {
    let step = move |sum: &mut u64| {
        *sum = (0..SWITCHES).fold(*sum, |sum, _| sum.wrapping_add(next(sum)));
    };
    Plain(0, step, |sum| *sum)
}

// `black_box` keeps the stackless peer's loop from being summed at compile time.
fn counting() {
    let mut sinew = Generator::new(|y| (0..u64::MAX).for_each(|n| y.yield_(black_box(n))));
    let mut raw: Coroutine<(), u64, ()> =
        Coroutine::new(|y, ()| (0..u64::MAX).for_each(|n| y.suspend(black_box(n))));
    let mut generator = Gn::new_scoped(|mut y| {
        (0..u64::MAX).fold(0, |_, n| y.yield_(black_box(n)).map_or(0, |()| 0))
    });
    let mut genawaiter = genawaiter::rc::Gen::new(|y| async move {
        for n in 0.. {
            y.yield_(black_box(n)).await;
        }
    })
    .into_iter();

    Contest::new("`Generator::next`", SWITCHES, summing(move |_| sinew.next().unwrap()))
        .against("corosensei", Some(1.25), summing(move |_| raw.resume(()).as_yield().unwrap()))
        .against("generator", Some(1.0), summing(move |_| generator.next().unwrap()))
        .against("genawaiter", None, summing(move |_| genawaiter.next().unwrap()))
        .run(5);
}

fn echoing() {
    let mut sinew = Fiber::new(|y, mut input: u64| {
        loop {
            input = y.yield_(black_box(input ^ 1));
        }
    });
    let mut raw: Coroutine<u64, u64, ()> = Coroutine::new(|y, mut input: u64| {
        loop {
            input = y.suspend(black_box(input ^ 1));
        }
    });
    let mut generator = Gn::<u64>::new_scoped(|mut y| {
        let mut input = y.get_yield().unwrap();
        loop {
            input = y.yield_(black_box(input ^ 1)).unwrap();
        }
    });
    // Its first argument is lost, and ours is 0.
    let mut genawaiter = genawaiter::rc::Gen::new(|y| async move {
        let mut input = 0;
        loop {
            input = y.yield_(black_box(input ^ 1)).await;
        }
    });

    let sinew = move |input| match sinew.run(input) {
        Step::Yielded(output) => output,
        Step::Done(()) => unreachable!(),
    };
    let genawaiter = move |input| match genawaiter.resume_with(input) {
        GeneratorState::Yielded(output) => output,
        GeneratorState::Complete(()) => unreachable!(),
    };
    Contest::new("`Fiber::run`", SWITCHES, summing(sinew))
        .against("corosensei", Some(1.25), summing(move |n| raw.resume(n).as_yield().unwrap()))
        .against("generator", Some(1.0), summing(move |n| generator.send(n)))
        .against("genawaiter", None, summing(genawaiter))
        .run(5);
}

pub fn run() {
    counting();
    echoing();
}
