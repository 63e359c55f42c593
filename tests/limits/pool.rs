//! Warming the pool, and memory going back after a spike.
//!
//! Each test has a thread, and so a pool, of its own.

use std::cell::RefCell;
use std::sync::mpsc;
use std::thread;

use sinew::stacks::{self, DEFAULT_SIZE};
use sinew::{Error, Generator};

use crate::rig::{OnDrop, Rig};
use crate::{KIB, MIB, stack_address, use_stack};

fn pooled(rig: &Rig) -> usize {
    rig.stats().pooled_stacks()
}

/// Runs `count` fibers in one frame, and gives an address deep in each stack.
fn spike(rig: &mut Rig, count: usize) -> Vec<usize> {
    let dig = || {
        rig.spawn(|_| {
            use_stack(12 * KIB);
            stack_address() - 8 * KIB
        })
    };
    let fibers: Vec<_> = std::iter::repeat_with(dig).take(count).collect();
    rig.step();
    fibers.iter().map(|fiber| fiber.take().unwrap().unwrap()).collect()
}

#[test]
fn the_next_fiber_gets_the_stack_that_was_used_last() {
    let mut rig = Rig::new();
    let first = spike(&mut rig, 3);
    assert_eq!((spike(&mut rig, 1)[0], pooled(&rig)), (first[2], 3));
}

/// The closure lands where the last fiber's frames were, which valgrind must allow.
#[test]
fn a_large_closure_survives_on_a_stack_that_a_small_one_used() {
    let words = [1usize; 60];
    assert_eq!(Generator::new(|y| y.yield_(1)).sum::<usize>(), 1);
    let large = Generator::new(move |y| words.iter().for_each(|&word| y.yield_(word)));
    assert_eq!(large.sum::<usize>(), 60);
}

#[test]
fn spawning_takes_from_a_warm_pool() {
    let rig = Rig::new();
    stacks::warm(100, DEFAULT_SIZE).unwrap();
    assert_eq!(pooled(&rig), 100);
    (0..70).for_each(|_| drop(rig.spawn(|_| ())));
    assert_eq!(pooled(&rig), 30);
}

#[test]
fn warming_tops_up_one_size() {
    let mut rig = Rig::new();
    spike(&mut rig, 4);
    stacks::warm(10, DEFAULT_SIZE).unwrap();
    stacks::warm(5, 4 * MIB).unwrap();
    assert_eq!(pooled(&rig), 15);
}

#[test]
fn warming_an_absurd_size_or_count_is_refused_at_once() {
    assert!(matches!(stacks::warm(1, usize::MAX), Err(Error::Limit(_))));
    assert!(matches!(stacks::warm(usize::MAX, DEFAULT_SIZE), Err(Error::Limit(_))));
    assert_eq!(pooled(&Rig::new()), 0);
}

#[test]
fn idle_stacks_stay_for_300_frames_and_go_a_few_at_a_time_after_600() {
    let mut rig = Rig::new();
    spike(&mut rig, 150);
    rig.steps(597);
    let counts = [(); 5].map(|()| {
        rig.step();
        pooled(&rig)
    });
    assert_eq!(counts, [150, 86, 22, 0, 0]);
}

#[test]
fn stacks_in_steady_use_outlast_a_spike() {
    let mut rig = Rig::new();
    spike(&mut rig, 100);
    for _ in 0..20 {
        rig.steps(99);
        spike(&mut rig, 5);
    }
    rig.steps(99);
    assert_eq!(pooled(&rig), 5);
}

#[test]
fn warmed_stacks_outlast_a_spike_until_the_next_call() {
    let mut rig = Rig::new();
    stacks::warm(20, DEFAULT_SIZE).unwrap();
    spike(&mut rig, 100);
    rig.steps(1000);
    assert_eq!(pooled(&rig), 20);
    stacks::warm(3, DEFAULT_SIZE).unwrap();
    rig.steps(600);
    assert_eq!(pooled(&rig), 3);
}

#[test]
fn trimming_takes_idle_stacks_and_leaves_live_ones() {
    let mut rig = Rig::new();
    let mut counter = Generator::new(|y| (1..=3).for_each(|n| y.yield_(n)));
    assert_eq!(counter.next(), Some(1));
    stacks::warm(10, DEFAULT_SIZE).unwrap();
    stacks::trim();
    assert_eq!(pooled(&rig), 0);
    spike(&mut rig, 100);
    assert_eq!(counter.collect::<Vec<_>>(), [2, 3]);
    rig.steps(1000);
    assert_eq!(pooled(&rig), 0, "a trim also ends the reserve");
}

#[test]
fn a_leaked_stack_is_never_reused_or_unmapped() {
    let leak = || {
        let mut lender = Generator::new(|y| {
            let local = std::hint::black_box([7u8; 64]);
            y.yield_((&raw const local).expose_provenance());
            std::hint::black_box(&local);
        });
        let address = lender.next().unwrap();
        std::mem::forget(lender);
        spike(&mut Rig::new(), 70);
        stacks::trim();
        address
    };
    let local = std::ptr::with_exposed_provenance::<[u8; 64]>(thread::spawn(leak).join().unwrap());
    // SAFETY: the frame that holds the array never returns.
    assert_eq!(unsafe { *local }, [7; 64]);
}

#[test]
fn fibers_work_in_a_thread_local_destructor_that_outlives_the_pool() {
    type Last = OnDrop<Box<dyn FnMut()>>;
    thread_local!(static LAST: RefCell<Option<Last>> = const { RefCell::new(None) });
    let (sender, results) = mpsc::channel();
    let count = || Generator::new(|y| (1..=3).for_each(|n| y.yield_(n))).sum::<u32>();
    let at_exit = move || {
        stacks::trim();
        sender.send((stacks::warm(1, DEFAULT_SIZE), count())).unwrap();
    };
    thread::spawn(move || {
        LAST.set(Some(OnDrop(Box::new(at_exit))));
        count()
    });
    assert_eq!(results.recv(), Ok((Ok(()), 6)));
}

/// What the kernel says of the pages. Each case runs in a child, where no other
/// test can map something at an address that was given up.
#[cfg(target_os = "linux")]
mod pages {
    use super::*;
    use crate::child;

    /// How many of `addresses` are in memory, and how many are mapped at all.
    fn resident_and_mapped(addresses: &[usize]) -> (usize, usize) {
        let is_resident = |address: &usize| {
            let mut state = 0;
            // SAFETY: `mincore` checks the range, and writes one byte for it.
            let result = unsafe {
                let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
                libc::mincore(std::ptr::without_provenance_mut(page), 1, &mut state)
            };
            (result == 0).then_some(state & 1 == 1)
        };
        let mapped: Vec<_> = addresses.iter().filter_map(is_resident).collect();
        (mapped.iter().filter(|&&resident| resident).count(), mapped.len())
    }

    #[test]
    fn a_spike_is_unmapped_once_it_has_aged() {
        let ending = child::run_this(|| {
            let mut rig = Rig::new();
            let addresses = spike(&mut rig, 200);
            assert_eq!(resident_and_mapped(&addresses), (200, 200));
            rig.steps(610);
            assert_eq!(resident_and_mapped(&addresses), (0, 0));
        });
        ending.assert_succeeded();
    }

    #[test]
    fn one_survivor_does_not_keep_its_neighbours_in_memory() {
        let ending = child::run_this(|| {
            let mut rig = Rig::new();
            rig.spawn(|cx| cx.wait_seconds(f64::INFINITY));
            let addresses = spike(&mut rig, 25);
            rig.steps(610);
            assert_eq!(resident_and_mapped(&addresses), (0, 25));
        });
        ending.assert_succeeded();
    }

    #[test]
    fn a_thread_that_ends_gives_up_its_pool() {
        let ending = child::run_this(|| {
            let addresses = thread::spawn(|| spike(&mut Rig::new(), 100)).join().unwrap();
            assert_eq!(resident_and_mapped(&addresses), (0, 0));
        });
        ending.assert_succeeded();
    }
}
