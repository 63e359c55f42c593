//! Fibers that are alive when their thread or their process ends.
//!
//! Both run the destructors of thread-locals, in an order that depends on first
//! use. `process::exit` does so on top of whichever fiber calls it.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{Sender, channel};
use std::{process, thread};

use sinew::{Generator, Scheduler};

use crate::child;
use crate::props::{sleep, sleep_holding, yield_holding};
use crate::rig::{DT, OnDrop};

thread_local! {
    static KEPT: Cell<Option<Box<dyn std::any::Any>>> = const { Cell::new(None) };
    static SCHEDULER: RefCell<Scheduler<Vec<String>>> = RefCell::default();
    static WORLD: RefCell<Vec<String>> = RefCell::new(vec!["hero".into()]);
    static GENERATOR: RefCell<Option<Generator<()>>> = const { RefCell::new(None) };
}

/// Keeps what `make` gives until its thread ends, and gives what was sent by then.
/// The thread-local is first used before the library's own, and then after.
fn sent_by_thread_exit<T: 'static>(make: fn(Sender<u32>) -> T) -> [Vec<u32>; 2] {
    [true, false].map(|first| {
        let (sender, receiver) = channel();
        let body = move || {
            first.then(|| KEPT.take());
            Generator::new(|y| y.yield_(Scheduler::<()>::new().len())).next();
            let kept = make(sender);
            KEPT.set(Some(Box::new(kept)));
        };
        thread::spawn(body).join().unwrap();
        receiver.try_iter().collect()
    })
}

#[test]
fn a_thread_local_scheduler_unwinds_its_fibers_at_thread_exit() {
    let sent = sent_by_thread_exit(|sender| {
        let mut scheduler = Scheduler::<()>::new();
        scheduler.spawn(move |cx| {
            let tell = |number| sender.send(number).unwrap();
            let _parent = OnDrop(|| tell(2));
            cx.race(sleep, |cx| sleep_holding(cx, OnDrop(|| tell(1))))
        });
        scheduler.tick(&mut (), DT);
        scheduler
    });
    assert_eq!(sent, [[1, 2], [1, 2]]);
}

#[test]
fn a_thread_local_generator_is_unwound_at_thread_exit() {
    let sent = sent_by_thread_exit(|sender| {
        let local = OnDrop(move || sender.send(1).unwrap());
        let mut items = Generator::new(|y| yield_holding(y, local));
        items.next();
        items
    });
    assert_eq!(sent, [[1], [1]]);
}

#[test]
fn the_destructor_of_a_thread_local_can_run_new_fibers() {
    let sent = sent_by_thread_exit(|sender| {
        OnDrop(move || {
            let mut scheduler = Scheduler::<u32>::new();
            let mut world = Generator::new(|y| y.yield_(3)).sum();
            scheduler.spawn(|cx| cx.all_each(0..2, |cx, _| (cx.next_frame(), *cx.world() += 1)));
            (0..3).for_each(|_| scheduler.tick(&mut world, DT));
            sender.send(world).unwrap();
        })
    });
    assert_eq!(sent, [[5], [5]]);
}

#[test]
fn a_fiber_can_end_the_process() {
    let ending = child::run_this(|| {
        let mut scheduler = Scheduler::<()>::new();
        scheduler.spawn(|cx| cx.race(sleep, |_| process::exit(7)));
        scheduler.tick(&mut (), DT);
    });
    assert_eq!(ending.status.code(), Some(7), "{ending:?}");
}

#[test]
fn a_fiber_that_ends_the_process_gives_no_cleanup_a_dropped_world() {
    let ending = child::run_this(|| {
        SCHEDULER.with_borrow_mut(|scheduler| {
            scheduler.spawn(|cx| sleep(&mut cx.defer(|_| eprintln!("cleanup ran"))));
            scheduler.spawn(|_| process::exit(7));
            WORLD.with_borrow_mut(|world| scheduler.tick(world, DT));
        });
    });
    assert_eq!((ending.status.code(), ending.stderr.contains("cleanup ran")), (Some(7), false));
}

#[test]
fn a_scheduler_that_ends_the_process_and_is_run_by_a_destructor_is_left_alone() {
    struct Game(Scheduler<()>);

    impl Drop for Game {
        fn drop(&mut self) {
            (0..3).for_each(|_| self.0.tick(&mut (), DT));
            self.0.shutdown(&mut ());
        }
    }

    thread_local!(static GAME: RefCell<Game> = RefCell::new(Game(Scheduler::new())));

    let ending = child::run_this(|| {
        GAME.with_borrow_mut(|Game(scheduler)| {
            scheduler.spawn(|cx| sleep(&mut cx.defer(|_| eprintln!("cleanup ran"))));
            scheduler.spawn(|cx| cx.race(|cx| cx.next_frame(), |_| process::exit(7)));
            scheduler.tick(&mut (), DT);
        });
    });
    assert_eq!((ending.status.code(), ending.stderr.contains("cleanup ran")), (Some(7), false));
}

#[test]
fn a_thread_local_generator_that_ends_the_process_is_left_alone() {
    let ending = child::run_this(|| {
        let local = OnDrop(|| eprintln!("it was dropped"));
        GENERATOR.set(Some(Generator::new(|_| {
            let _local = local;
            process::exit(7)
        })));
        GENERATOR.with_borrow_mut(|quitter| quitter.as_mut()?.next());
    });
    assert_eq!((ending.status.code(), ending.stderr.contains("it was dropped")), (Some(7), false));
}

#[test]
fn a_thread_local_generator_whose_cleanup_ends_the_process_is_left_alone() {
    let ending = child::run_this(|| {
        GENERATOR.set(Some(Generator::new(|y| {
            let _local = OnDrop(|| process::exit(7));
            y.yield_(());
        })));
        GENERATOR.with_borrow_mut(|quitter| {
            quitter.as_mut().unwrap().next();
            *quitter = None;
        });
    });
    assert_eq!(ending.status.code(), Some(7));
}

/// To an optimiser, the store that says the fiber is running can look dead.
#[test]
fn a_generator_that_ends_the_process_and_is_run_by_a_destructor_is_left_alone() {
    struct Drain(Generator<()>);

    impl Drop for Drain {
        fn drop(&mut self) {
            self.0.next();
        }
    }

    thread_local!(static DRAIN: RefCell<Option<Drain>> = const { RefCell::new(None) });

    let ending = child::run_this(|| {
        let name = String::from("captured");
        DRAIN.set(Some(Drain(Generator::new(move |y| {
            y.yield_(());
            eprintln!("resumed");
            drop(name);
            process::exit(7)
        }))));
        for _ in 0..2 {
            DRAIN.with_borrow_mut(|drain| drain.as_mut()?.0.next());
        }
    });
    let resumes = ending.stderr.matches("resumed").count();
    assert_eq!((ending.status.code(), resumes), (Some(7), 1), "{ending:?}");
}
