//! Many threads against one scheduler.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use sinew::{Completer, Emitter, Error, Handle, Task};

use crate::fixture::PATIENCE;
use crate::rig::Rig;

const THREADS: usize = 8;
const TASKS: usize = 1_000_000;
const WAVE: usize = 2_000;

/// A task's value, which counts its own drops.
struct Parcel {
    number: usize,
    drops: Arc<[AtomicU8]>,
}

impl Drop for Parcel {
    fn drop(&mut self) {
        self.drops[self.number].fetch_add(1, Relaxed);
    }
}

/// Every fifth waiter is cancelled, in a race with its completion.
fn is_doomed(number: usize) -> bool {
    number.is_multiple_of(5)
}

/// Hands a wave of tasks to the threads, and steps until its fibers have ended.
fn run_wave(
    rig: &mut Rig,
    numbers: std::ops::Range<usize>,
    mut hand_over: impl FnMut(usize, Completer<Parcel>),
) -> Vec<Handle<Result<usize, Error>>> {
    let mut waiters = Vec::new();
    for _ in numbers.clone() {
        let (task, completer) = Task::<Parcel>::pending();
        waiters.push((rig.spawn(|cx| cx.wait_for(task).map(|parcel| parcel.number)), completer));
    }
    // Half of the waves are asleep before the first completion, and half race with it.
    rig.steps(numbers.start / WAVE % 2);
    let mut fibers = Vec::new();
    for (number, (fiber, completer)) in numbers.zip(waiters) {
        hand_over(number, completer);
        if number % 64 == 0 {
            rig.step();
        }
        if is_doomed(number) {
            fiber.cancel();
        }
        fibers.push(fiber);
    }
    let began = Instant::now();
    while !rig.is_empty() {
        assert!(began.elapsed() < PATIENCE, "a completion was lost:\n{}", rig.snapshot());
        thread::yield_now();
        rig.step();
    }
    fibers
}

#[test]
fn eight_threads_complete_a_million_tasks_amid_cancels_with_none_lost_or_doubled() {
    let drops: Arc<[AtomicU8]> = (0..TASKS).map(|_| AtomicU8::new(0)).collect();
    let mut cancelled = 0;
    thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| {
            let (sender, orders) = std::sync::mpsc::channel::<(usize, Completer<Parcel>)>();
            let complete = |(number, completer): (_, Completer<_>)| {
                completer.complete(Parcel { number, drops: drops.clone() });
            };
            scope.spawn(move || orders.iter().for_each(complete));
            sender
        });
        let mut rig = Rig::new();
        for start in (0..TASKS).step_by(WAVE) {
            let fibers = run_wave(&mut rig, start..start + WAVE, |number, completer| {
                threads[number % THREADS].send((number, completer)).unwrap();
            });
            for (number, fiber) in (start..).zip(fibers) {
                match fiber.take() {
                    Some(Err(Error::Cancelled)) if is_doomed(number) => cancelled += 1,
                    result => assert_eq!(result, Some(Ok(Ok(number)))),
                }
            }
        }
    });
    assert_eq!(drops.iter().position(|drops| drops.load(Relaxed) != 1), None);
    assert_ne!(cancelled, 0);
}

#[test]
fn a_subscription_gets_every_firing_of_eight_threads_in_each_ones_order() {
    const EACH: usize = 20_000;
    let (mut rig, hit) = (Rig::new(), Emitter::<(usize, usize)>::new());
    let hits = hit.subscribe();
    let reader = rig.spawn(move |cx| {
        let mut next = [0; THREADS];
        while let Ok((sender, number)) = cx.wait_for(&hits) {
            assert_eq!(number, next[sender]);
            next[sender] += 1;
        }
        next
    });
    thread::scope(|scope| {
        for (sender, hit) in std::iter::repeat_n(hit, THREADS).enumerate() {
            scope.spawn(move || (0..EACH).for_each(|number| hit.fire((sender, number))));
        }
        assert_eq!(rig.result_of(reader), [EACH; THREADS]);
    });
}
