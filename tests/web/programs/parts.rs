//! What the random programs are made of. Whatever they do goes into one digest, in order.
#![allow(dead_code, reason = "a program may use only some")]

use std::cell::Cell;
use std::fmt::{self, Write};
use std::panic::resume_unwind;

use sinew::{Cx, Yielder};

/// How many calls a scene may make.
const FUEL: u32 = 600;

/// How much has happened, so that programs that do nothing are noticed.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub waits: u64,
    pub throws: u64,
    pub drops: u64,
}

thread_local! {
    static DIGEST: Cell<u64> = const { Cell::new(0) };
    static FUEL_LEFT: Cell<u32> = const { Cell::new(0) };
    static COUNTS: Cell<Counts> = Cell::default();
}

pub fn begin_scene() {
    DIGEST.set(0);
    FUEL_LEFT.set(FUEL);
}

pub fn digest() -> u64 {
    DIGEST.get()
}

pub fn counts() -> Counts {
    COUNTS.get()
}

fn count(pick: fn(&mut Counts) -> &mut u64) {
    let mut counts = COUNTS.get();
    *pick(&mut counts) += 1;
    COUNTS.set(counts);
}

/// Says whether there was any left.
pub fn burn_fuel() -> bool {
    FUEL_LEFT.replace(FUEL_LEFT.get().saturating_sub(1)) > 0
}

#[inline]
pub fn mix(first: u64, second: u64) -> u64 {
    (first ^ second.rotate_left(23)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 3
}

#[inline(never)]
pub fn log(number: u64) {
    DIGEST.set(mix(DIGEST.get(), number));
}

/// Unwinds with a `u64`, which tells it from a cancellation.
#[inline(never)]
pub fn throw(number: u64) {
    count(|counts| &mut counts.throws);
    resume_unwind(Box::new(number));
}

#[inline(never)]
pub fn maybe_wait(cx: &mut Cx<()>, number: u64) -> u64 {
    if !number.is_multiple_of(3) {
        count(|counts| &mut counts.waits);
        cx.next_frame();
    }
    number ^ cx.frame()
}

/// Waits, and may throw, under the standard library's own `dyn` calls.
pub fn type_out(cx: &mut Cx<()>, number: u64) {
    struct Typewriter<'a, 'fiber>(&'a mut Cx<'fiber, ()>);

    impl Write for Typewriter<'_, '_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            log(maybe_wait(self.0, text.len() as u64));
            if text.ends_with('7') {
                throw(7);
            }
            Ok(())
        }
    }
    write!(Typewriter(cx), "{:?}", Some(number)).unwrap();
}

/// Yields the nodes of a binary tree, in order.
pub fn walk_tree(yielder: &mut Yielder<(), u64>, node: u64, height: u32) {
    let _guard = Guard(node);
    if height > 0 {
        walk_tree(yielder, mix(node, 1), height - 1);
        yielder.yield_(node);
        walk_tree(yielder, mix(node, 2), height - 1);
    }
}

/// Logs its number when it is dropped.
pub struct Guard(pub u64);

impl Drop for Guard {
    fn drop(&mut self) {
        count(|counts| &mut counts.drops);
        log(self.0);
    }
}

/// A guard that also waits, unless it is dropped by an unwind.
pub struct Fade<'a, 'fiber>(pub &'a mut Cx<'fiber, ()>, pub u64);

impl Drop for Fade<'_, '_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.0.next_frame();
        }
        log(self.1);
    }
}

/// Locals that live in linear memory. The alignments give each kind of prologue.
pub struct Words<const COUNT: usize>(pub [u32; COUNT]);
#[repr(align(64))]
pub struct WordsOnALine<const COUNT: usize>(pub [u32; COUNT]);
#[repr(align(512))]
pub struct WordsOnABlock<const COUNT: usize>(pub [u32; COUNT]);

/// A type that any number can be turned into, and back.
pub trait Value: Copy {
    fn of(number: u64) -> Self;
    fn number(self) -> u64;
}

macro_rules! value {
    ($type:ty, $of:expr, $number:expr) => {
        impl Value for $type {
            #[inline]
            fn of(number: u64) -> Self {
                $of(number)
            }

            #[inline]
            fn number(self) -> u64 {
                $number(self)
            }
        }
    };
}

value!((), |_| (), |()| 1);
value!(u32, |number| number as u32, u64::from);
value!(u64, |number| number, |value| value);
value!(u128, |number| u128::from(number) * 0x12_3456_7891, |it| (it >> 64) as u64 ^ it as u64);
value!(f32, |number| (number % 9999) as f32 / 7.0, |value: f32| value.to_bits().into());
value!(f64, |number| number as f64 / 3.0, f64::to_bits);
value!((u32, u64), |number| (number as u32, number >> 7), |(low, high)| u64::from(low) ^ high);
