use std::cell::Cell;

use sinew::{Cx, Scheduler};

pub fn misuse(scheduler: &Scheduler<()>, kept: &'static Cell<Option<&'static Cx<()>>>) {
    scheduler.spawn(|cx| kept.set(Some(cx)));
}

fn main() {}
