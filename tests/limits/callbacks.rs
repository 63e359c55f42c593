//! A fiber that waits inside a C library's callback, and is cancelled there.

use sinew::Cx;

use crate::child;
use crate::rig::{Rig, World};

fn cancel_inside(library: fn(&mut Cx<World>)) -> String {
    let mut rig = Rig::new();
    let fiber = rig.spawn(move |cx| library(&mut cx.defer(|world| world.say("tidied"))));
    rig.step();
    fiber.cancel();
    rig.step();
    rig.log()
}

#[test]
fn a_callback_that_cannot_unwind_aborts() {
    extern "C" fn callback(cx: &mut Cx<World>) {
        cx.wait_frames(9);
    }
    assert!(child::run_this(|| _ = cancel_inside(|cx| callback(cx))).aborted());
}

#[test]
fn one_that_can_is_cancelled_as_any_code_is() {
    extern "C-unwind" fn callback(cx: &mut Cx<World>) {
        cx.wait_frames(9);
    }
    assert_eq!(cancel_inside(|cx| callback(cx)), "tidied");
}
