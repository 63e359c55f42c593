//! Generators, owned and scoped.

use std::cell::Cell;
use std::rc::Rc;

use sinew::{Fiber, Generator, Yielder};

use crate::rig::{OnDrop, panic_text};

fn one_to(last: u32) -> Generator<u32> {
    Generator::new(move |y| (1..=last).for_each(|n| y.yield_(n)))
}

#[test]
fn one_to_ten_gives_ten_items_and_no_eleventh() {
    let mut numbers = one_to(10);
    assert!(numbers.by_ref().eq(1..=10));
    assert_eq!([numbers.next(), numbers.next()], [None, None]);
}

#[test]
fn a_body_that_never_yields_is_empty() {
    assert_eq!(one_to(0).count(), 0);
}

#[test]
fn the_body_runs_no_further_than_it_is_asked_to() {
    let reached = Rc::new(Cell::new(0));
    let mark = reached.clone();
    let mut numbers = Generator::new(move |y| (1..9).for_each(|n| y.yield_(mark.replace(n))));
    assert_eq!(reached.get(), 0);
    numbers.nth(2);
    assert_eq!(reached.get(), 3);
}

#[test]
fn dropping_it_early_drops_its_locals() {
    let shared = Rc::new(());
    let weak = Rc::downgrade(&shared);
    let mut generator = Generator::new(move |y| {
        let _local = weak.upgrade();
        y.yield_(());
    });
    generator.next();
    assert_eq!(Rc::strong_count(&shared), 2);
    drop(generator);
    assert_eq!(Rc::strong_count(&shared), 1);
}

#[test]
fn a_panic_continues_in_the_caller_and_ends_the_items() {
    let mut generator = Generator::new(|y| {
        y.yield_(1);
        panic!("ran dry");
    });
    assert_eq!(generator.next(), Some(1));
    assert_eq!(panic_text(|| generator.next()), "ran dry");
    assert_eq!(generator.next(), None);
}

#[test]
fn generators_nest_and_interleave() {
    let products = Generator::new(|y| {
        one_to(3).zip(one_to(9).skip(1)).for_each(|(a, b)| y.yield_(a * b));
    });
    assert_eq!(products.collect::<Vec<_>>(), [2, 6, 12]);
}

#[test]
fn a_generator_with_no_stack_panics_instead_of_seeming_empty() {
    let fiber = Fiber::builder().name("huge").stack_size(usize::MAX).build(|y, ()| y.yield_(1));
    let text = panic_text(|| Generator::from(fiber).next());
    assert!(text.starts_with("cannot run fiber `huge`"), "{text}");
}

#[test]
fn a_scoped_generator_walks_a_borrowed_tree() {
    struct Node(String, Vec<Node>);
    fn walk<'a>(y: &mut Yielder<(), &'a str>, node: &'a Node) {
        y.yield_(&node.0);
        node.1.iter().for_each(|child| walk(y, child));
    }
    let node = |name: &str, children| Node(name.to_owned(), children);
    let tree = node("body", vec![node("arm", vec![node("hand", vec![])]), node("leg", vec![])]);
    let names: Vec<_> = Generator::scoped(|y| walk(y, &tree), |names| names.collect());
    assert_eq!(names, ["body", "arm", "hand", "leg"]);
}

#[test]
fn a_scoped_generator_can_lend_mutable_items() {
    let mut scores = [1, 2, 3];
    Generator::scoped(
        |y| scores.iter_mut().for_each(|score| y.yield_(score)),
        |scores| scores.take(2).for_each(|score| *score *= 10),
    );
    assert_eq!(scores, [10, 20, 3]);
}

#[test]
fn a_scoped_generator_is_fused() {
    let items = Generator::scoped(|y| y.yield_(1), |mut one| [(); 3].map(|()| one.next()));
    assert_eq!(items, [Some(1), None, None]);
}

fn count_drops(y: &mut Yielder<(), ()>, drops: &mut u32) {
    let _local = OnDrop(|| *drops += 1);
    y.yield_(());
}

#[test]
fn a_scoped_body_is_unwound_before_the_call_returns() {
    let mut drops = 0;
    Generator::scoped(|y| count_drops(y, &mut drops), |mut items| items.next());
    assert_eq!(drops, 1);
}

#[test]
fn a_scoped_body_is_unwound_when_its_user_panics() {
    let mut drops = 0;
    let text = panic_text(|| {
        Generator::scoped(
            |y| count_drops(y, &mut drops),
            |mut items| {
                items.next();
                panic!("no")
            },
        )
    });
    assert_eq!((text.as_str(), drops), ("no", 1));
}

#[test]
fn a_scoped_generator_gets_the_stack_size_that_it_asks_for() {
    let big = |y: &mut Yielder<(), usize>| y.yield_(std::hint::black_box([1_u8; 1 << 20]).len());
    let length = Fiber::builder().stack_size(16 << 20).scoped_generator(big, |mut one| one.next());
    assert_eq!(length, Some(1 << 20));
}
