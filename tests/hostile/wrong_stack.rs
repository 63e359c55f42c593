//! A `Cx` waits, and a `Yielder` yields, only on its own stack.

use sinew::{Cx, Generator, Phase, Yielder};

use crate::props::{errors, sleep};
use crate::rig::{Rig, World, note, panic_text};

const WAIT: &str = "cannot wait here: this `Cx` belongs to fiber `owner`";
const YIELD: &str = "cannot yield here: this `Yielder` belongs to the fiber spawned at";

/// Runs `code` on the stack of a generator, which may borrow.
fn elsewhere(code: impl FnOnce()) {
    Generator::<()>::scoped(|_| code(), |mut items| items.next());
}

/// Checks that `act` panics with `refusal` on another stack, and that the fiber
/// can go on.
#[track_caller]
fn refused(refusal: &str, act: fn(&mut Cx<World>)) {
    let mut rig = Rig::new();
    let fiber = rig.spawn_with("owner", move |cx| {
        let text = panic_text(|| elsewhere(|| act(cx)));
        cx.next_frame();
        note(cx, "on");
        text
    });
    rig.steps(2);
    let text = fiber.take().unwrap().unwrap();
    assert!(text.starts_with(refusal), "{text}");
    assert_eq!(rig.log(), "on@2");
}

#[test]
fn a_generator_cannot_wait_for_time_with_a_captured_cx() {
    refused(WAIT, |cx| cx.next_frame());
    refused(WAIT, |cx| cx.wait_seconds(1.0));
    refused(WAIT, |cx| cx.wait_phase(Phase::Late));
    refused(WAIT, |cx| _ = cx.timeout(1.0, sleep));
}

#[test]
fn a_generator_cannot_install_a_step_with_a_captured_cx() {
    refused(WAIT, |cx| cx.wait_until(|_| false));
    refused(WAIT, |cx| cx.tween(1.0, |world, _| world.say("stepped")));
}

#[test]
fn a_generator_cannot_start_arms_with_a_captured_cx() {
    refused(WAIT, |cx| _ = cx.race(|cx| note(cx, "started"), sleep));
}

#[test]
fn a_generator_cannot_exit_with_a_captured_cx() {
    refused("cannot exit here: this `Cx` belongs to fiber `owner`", |cx| cx.exit());
}

#[test]
fn a_generator_can_use_the_world_and_unwind_others_with_a_captured_cx() {
    let mut rig = Rig::new();
    let group = rig.root().child("victims");
    rig.spawn_with(&group, |cx| sleep(&mut cx.defer(|world| world.say("victim"))));
    rig.spawn(move |cx| {
        elsewhere(|| {
            cx.cancel_now(&group);
            cx.world().say("after");
        })
    });
    rig.step();
    assert_eq!(rig.log(), "victim after");
}

#[test]
fn a_cx_that_a_generator_hands_back_can_wait() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let lent = &mut *cx;
        Generator::scoped(|y| y.yield_(lent), |items| items.for_each(|cx| cx.next_frame()));
        note(cx, "on");
    });
    rig.run_out();
    assert_eq!(rig.log(), "on@2");
}

#[test]
fn an_inner_generator_cannot_yield_for_an_outer_one() {
    let outer = Generator::new(|y| {
        let text = panic_text(|| elsewhere(|| y.yield_("inner".to_string())));
        y.yield_(text);
    });
    let items: Vec<_> = outer.collect();
    assert!(matches!(&items[..], [text] if text.starts_with(YIELD)), "{items:?}");
}

#[test]
fn an_arm_cannot_reach_a_yielder_since_its_race_is_on_the_wrong_stack() {
    let mut rig = Rig::new();
    rig.spawn_with("owner", |cx| {
        let body = |y: &mut Yielder<(), ()>| _ = cx.race(|_| y.yield_(()), sleep);
        Generator::scoped(body, |mut items| items.next());
    });
    rig.step();
    assert!(errors(&rig)[0].contains(WAIT));
}
