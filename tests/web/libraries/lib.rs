//! A library that knows nothing of Sinew, and calls its user back in every way.
#![allow(missing_docs, reason = "each name says which way")]

pub trait Host {
    fn say(&mut self, line: &str);
}

#[inline(never)]
pub fn play_dialogue(script: &str, host: &mut dyn Host) {
    script.lines().for_each(|line| host.say(line));
}

#[inline(never)]
pub fn dismiss(host: Box<dyn Host + '_>) {
    drop(host);
}

#[inline(never)]
pub fn sum(numbers: &mut dyn Iterator<Item = u64>) -> u64 {
    numbers.sum()
}

pub fn count_generic(count: u64, visit: impl FnMut(u64)) {
    (0..count).for_each(visit);
}

#[inline(never)]
pub fn count_dyn(count: u64, visit: &mut dyn FnMut(u64)) {
    (0..count).for_each(visit);
}

#[inline]
pub fn count_inlined_dyn(count: u64, visit: &mut dyn FnMut(u64)) {
    (0..count).for_each(visit);
}

pub fn count_generic_then_dyn(count: u64, mut visit: impl FnMut(u64)) {
    count_dyn(count, &mut visit);
}

/// It is small enough for the compiler to inline it unasked.
pub fn call_once_dyn(number: u64, visit: &mut dyn FnMut(u64)) {
    visit(number);
}

pub fn call_each<Context>(context: &mut Context, steps: &[fn(&mut Context)]) {
    steps.iter().for_each(|step| step(context));
}

/// A node of a behaviour tree.
pub trait Node<Context> {
    fn run(&mut self, context: &mut Context) -> bool;
}

pub struct Sequence<Context>(pub Vec<Box<dyn Node<Context>>>);

impl<Context> Node<Context> for Sequence<Context> {
    fn run(&mut self, context: &mut Context) -> bool {
        self.0.iter_mut().all(|node| node.run(context))
    }
}
