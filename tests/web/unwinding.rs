//! An unwind runs every destructor on its way, however the code was optimised.

use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};

use crate::rig::Rig;

#[inline(never)]
fn risk(fails: bool) {
    if fails {
        resume_unwind(Box::new(()));
    }
}

/// LLVM puts the second wait inside the `catch`.
#[test]
fn a_fiber_that_is_cancelled_after_a_caught_panic_runs_its_cleanup() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let mut cx = cx.defer(|world| world.say("cleanup"));
        cx.next_frame();
        if catch_unwind(|| risk(black_box(true))).is_err() {
            cx.wait_seconds(9.0);
        }
    });
    rig.steps(3);
    fiber.cancel();
    rig.step();
    assert_eq!(rig.log(), "cleanup");
}
