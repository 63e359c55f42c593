//! Fibers that are run by hand.

use std::cell::RefCell;
use std::panic::panic_any;
use std::rc::Rc;

use sinew::Step::{Done, Yielded};
use sinew::{Error, Fiber, Status, Yielder};

use crate::rig::{OnDrop, panic_text};

type Plain = Fiber<(), (), ()>;

#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    fn say(&self, text: impl ToString) {
        self.0.borrow_mut().push(text.to_string());
    }

    fn take(&self) -> String {
        self.0.take().join(", ")
    }

    /// A fiber that has a clone of the log.
    fn fiber(&self, body: impl FnOnce(&mut Yielder<(), ()>, Self) + 'static) -> Plain {
        let log = self.clone();
        Fiber::new(|y, ()| body(y, log))
    }
}

#[test]
fn a_new_fiber_has_not_run_and_then_takes_turns_with_its_runner() {
    let log = Log::default();
    let mut fiber = log.fiber(|y, log| {
        log.say("fiber started");
        y.yield_(());
        log.say("fiber resumed");
    });
    log.say("main started");
    fiber.run(());
    log.say("main resumed");
    fiber.run(());
    log.say("done");
    assert_eq!(log.take(), "main started, fiber started, main resumed, fiber resumed, done");
}

#[test]
fn the_first_value_is_the_parameter_and_later_ones_come_from_yield() {
    let mut fiber = Fiber::new(|y, first| [first, y.yield_(()), y.yield_(())]);
    fiber.run("a");
    fiber.run("b");
    assert_eq!(fiber.run("c"), Done(["a", "b", "c"]));
}

#[test]
fn run_gives_what_is_yielded_then_what_is_returned() {
    let mut fiber = Fiber::new(|y, ()| {
        y.yield_(123);
        345
    });
    assert_eq!([fiber.run(()), fiber.run(())], [Yielded(123), Done(345)]);
}

#[test]
fn status_is_new_then_suspended_then_finished() {
    let mut fiber = Plain::new(|y, ()| y.yield_(()));
    assert_eq!(fiber.status(), Status::New);
    fiber.run(());
    assert_eq!(fiber.status(), Status::Suspended);
    fiber.run(());
    assert_eq!(fiber.status(), Status::Finished);
}

#[test]
fn a_yield_works_at_any_depth_and_in_the_middle_of_an_expression() {
    fn descend(y: &mut Yielder<u32, &str>, depth: u32) -> u32 {
        if depth == 0 { 2 * y.yield_("bottom") } else { 1 + descend(y, depth - 1) }
    }
    let mut fiber = Fiber::builder().stack_size(256 * 1024).build(descend);
    assert_eq!([fiber.run(500), fiber.run(4)], [Yielded("bottom"), Done(508)]);
}

#[test]
fn a_yield_works_inside_another_librarys_callback() {
    let mut sorter = Fiber::new(|y, _| {
        let mut numbers = [3, 1, 2];
        numbers.sort_by(|a, b| y.yield_((*a, *b)));
        numbers
    });
    let mut step = sorter.run(std::cmp::Ordering::Equal);
    while let Yielded((a, b)) = step {
        step = sorter.run(b.cmp(&a));
    }
    assert_eq!(step, Done([3, 2, 1]));
}

#[test]
fn an_inner_fiber_yields_to_its_runner_whose_end_returns_to_main() {
    let log = Log::default();
    let mut b = log.fiber(|y, log| {
        log.say("b");
        y.yield_(());
        log.say("b again");
    });
    let mut a = log.fiber(move |_, log| log.say(format!("a saw {:?}", b.run(()))));
    assert_eq!(a.run(()), Done(()));
    assert_eq!(log.take(), "b, a saw Yielded(())");
}

#[test]
fn the_end_of_an_inner_fiber_continues_its_runner() {
    let mut b = Fiber::<_, (), _>::new(|_, ()| 7);
    let mut a = Fiber::new(move |y, ()| y.yield_(b.run(())));
    assert_eq!(a.run(()), Yielded(Done(7)));
}

#[test]
fn a_fiber_yields_to_whoever_ran_it_last() {
    let mut counter = Fiber::new(|y, ()| (1..9).for_each(|n| y.yield_(n)));
    assert_eq!(counter.run(()), Yielded(1));
    let mut other = Fiber::<_, (), _>::new(move |_, ()| counter.run(()));
    assert_eq!(other.run(()), Done(Yielded(2)));
}

#[test]
fn running_a_finished_fiber_and_a_failed_one_are_different_errors() {
    let (mut finished, mut failed) = (Plain::new(|_, ()| ()), Plain::new(|_, ()| panic!("oops")));
    finished.run(());
    assert_eq!(panic_text(|| failed.run(())), "oops");
    assert_eq!([finished.status(), failed.status()], [Status::Finished, Status::Failed]);
    assert_eq!(finished.try_run(()), Err(Error::AlreadyFinished));
    assert_eq!(failed.try_run(()), Err(Error::AlreadyFailed));
}

#[test]
fn run_after_the_end_panics_with_the_name_and_the_remedy() {
    let mut loader: Plain = Fiber::builder().name("loader").build(|_, ()| ());
    loader.run(());
    let text = panic_text(|| loader.run(()));
    assert!(text.starts_with(&format!("cannot run fiber `loader` (spawned at {}:", file!())));
    assert!(text.ends_with("it has already finished; check `status()` or use `try_run`"));
}

/// `run` takes `&mut self`, so a cell is the only way to try.
#[test]
fn a_fiber_cannot_reach_itself_or_its_runner_to_run_it() {
    type Slot = Rc<RefCell<Option<Fiber<(), (), [bool; 2]>>>>;
    let (outer, inner) = (Slot::default(), Slot::default());
    let both = [outer.clone(), inner.clone()];
    inner.replace(Some(Fiber::new(|_, ()| both.map(|slot| slot.try_borrow_mut().is_ok()))));
    let run = |slot: Slot| match slot.borrow_mut().as_mut().unwrap().run(()) {
        Done(reachable) => reachable,
        Yielded(()) => unreachable!(),
    };
    outer.replace(Some(Fiber::new(move |_, ()| run(inner))));
    assert_eq!(run(outer), [false, false]);
}

/// Runs fibers 5 > 4 > 3 > 2 > 1, where 1 throws `payload` and only 4 uses `try_run`.
fn throw_through_a_chain<T: Send + ToString + 'static>(payload: T) -> String {
    let log = Log::default();
    let wrap = |mut inner: Plain, number: u32| {
        log.fiber(move |_, log| {
            inner.run(());
            log.say(format!("{number} goes on"));
        })
    };
    let mut three = wrap(wrap(Plain::new(|_, ()| panic_any(payload)), 2), 3);
    let four = log.fiber(move |_, log| {
        let Err(Error::Panicked(panic)) = three.try_run(()) else { return };
        log.say(format!("4 got {}", panic.into_payload().downcast::<T>().unwrap().to_string()));
        log.say(format!("3 is {:?}", three.status()));
    });
    wrap(four, 5).run(());
    log.take()
}

#[test]
fn a_panic_fails_each_runner_up_to_the_nearest_try_run_with_its_payload_intact() {
    assert_eq!(throw_through_a_chain("oops"), "4 got oops, 3 is Failed, 5 goes on");
    assert_eq!(throw_through_a_chain(404), "4 got 404, 3 is Failed, 5 goes on");
}

#[test]
fn an_error_two_fibers_deep_reaches_the_nearest_handler_only() {
    let mut deepest = Plain::new(|_, ()| panic!("deep"));
    let mut middle = Fiber::<_, (), _>::new(move |_, ()| deepest.run(()));
    let mut near = Fiber::<_, (), _>::new(move |_, ()| middle.try_run(()).unwrap_err().to_string());
    assert_eq!(near.try_run(()), Ok(Done("it panicked: deep".to_owned())));
}

#[test]
fn dropping_a_suspended_fiber_drops_its_locals_innermost_first() {
    let log = Log::default();
    let mut fiber = log.fiber(|y, log| {
        let _outer = OnDrop(|| log.say("outer"));
        let _inner = OnDrop(|| log.say("inner"));
        y.yield_(());
        log.say("resumed");
    });
    fiber.run(());
    assert_eq!(log.take(), "");
    drop(fiber);
    assert_eq!(log.take(), "inner, outer");
}

#[test]
fn dropping_a_new_fiber_drops_its_captures_and_runs_nothing() {
    let log = Log::default();
    drop(log.fiber(|_, log| log.say("ran")));
    assert_eq!((log.take(), Rc::strong_count(&log.0)), (String::new(), 1));
}

#[test]
fn a_body_may_capture_more_than_a_kibibyte() {
    let table = [3_u64; 1000];
    let mut fiber = Fiber::<_, (), u64>::new(move |_, ()| table.iter().sum());
    assert_eq!(fiber.run(()), Done(3000));
}

#[test]
fn a_fiber_gets_the_stack_size_that_it_asks_for() {
    let big = |_: &mut Yielder<(), ()>, ()| std::hint::black_box([1_u8; 1 << 20]).len();
    assert_eq!(Fiber::builder().stack_size(16 << 20).build(big).run(()), Done(1 << 20));
}

#[test]
fn a_fiber_with_no_stack_fails_with_a_limit() {
    let mut fiber: Plain = Fiber::builder().stack_size(usize::MAX).build(|_, ()| ());
    assert_eq!(fiber.status(), Status::Failed);
    assert!(matches!(fiber.try_run(()), Err(Error::Limit(_))));
    assert_eq!(fiber.try_run(()), Err(Error::AlreadyFailed));
}

/// Each fiber runs the next and adds its own index.
fn sum_through_nested_fibers(count: u64) -> Result<u64, Error> {
    fn from(index: u64, count: u64) -> Result<u64, Error> {
        if index == count {
            return Ok(0);
        }
        let body = move |_: &mut Yielder<(), ()>, ()| Ok(index + from(index + 1, count)?);
        match Fiber::builder().stack_size(64 << 10).build(body).try_run(())? {
            Done(sum) => sum,
            Yielded(()) => unreachable!(),
        }
    }
    from(0, count)
}

#[test]
fn a_thousand_fibers_can_each_run_the_next() {
    assert_eq!(sum_through_nested_fibers(1000), Ok(499_500));
}

#[test]
#[cfg(target_os = "linux")]
fn heavy_100_000_fibers_can_each_run_the_next() {
    match sum_through_nested_fibers(100_000) {
        // Before Linux 6.13, each guard takes one of a process's mappings.
        Err(Error::Limit(text)) => assert!(text.contains("vm.max_map_count"), "{text}"),
        sum => assert_eq!(sum, Ok(4_999_950_000)),
    }
}

#[test]
fn a_patrol_as_a_fiber_matches_a_state_machine_on_every_frame() {
    enum State {
        East,
        RestEast(u32),
        West,
        RestWest(u32),
    }
    let mut fiber = Fiber::<_, _, ()>::new(|y, ()| {
        loop {
            (1..=10).for_each(|x| y.yield_(x));
            (0..3).for_each(|_| y.yield_(10));
            (0..10).rev().for_each(|x| y.yield_(x));
            (0..3).for_each(|_| y.yield_(0));
        }
    });
    let (mut state, mut x) = (State::East, 0);
    for _ in 0..1000 {
        (state, x) = match state {
            State::East => (if x == 9 { State::RestEast(3) } else { State::East }, x + 1),
            State::RestEast(n) => (if n == 1 { State::West } else { State::RestEast(n - 1) }, x),
            State::West => (if x == 1 { State::RestWest(3) } else { State::West }, x - 1),
            State::RestWest(n) => (if n == 1 { State::East } else { State::RestWest(n - 1) }, x),
        };
        assert_eq!(fiber.run(()), Yielded(x));
    }
}
