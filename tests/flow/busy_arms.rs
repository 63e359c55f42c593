//! Arms that wait from frame to frame have a short path, and must still go in listed order.

use sinew::{Cx, Emitter, Phase};

use crate::rig::{World, note};
use crate::script::*;

fn busy_until(cx: &mut Cx<World>, frame: u64) {
    while cx.frame() < frame {
        cx.next_frame();
    }
}

#[test]
fn one_that_wakes_a_sibling_still_goes_before_a_timer_in_the_next_frame() {
    let log = play(|cx| {
        let bell = Emitter::new();
        let ring = |cx: &mut Cx<World>| {
            busy_until(cx, 4);
            bell.fire(());
            note_after(cx, 1, "first");
        };
        cx.arm(ring).arm(|cx| cx.wait_for(&bell)).arm(|cx| note_after(cx, 4, "last")).all();
    });
    assert_eq!(log, "first@5 last@5");
}

#[test]
fn one_that_was_woken_in_a_later_phase_goes_before_its_waker() {
    let log = play(|cx| {
        let bell = Emitter::new();
        let listen = |cx: &mut Cx<World>| {
            cx.wait_for(&bell);
            note(cx, "first");
        };
        cx.all(listen, |cx| {
            cx.wait_phase(Phase::Late);
            bell.fire(());
            note_after(cx, 1, "last");
        });
    });
    assert_eq!(log, "first@2 last@2");
}

#[test]
fn one_in_another_phase_does_not_hide_an_earlier_one() {
    let log = play(|cx| {
        let bell = Emitter::new();
        let listen = |cx: &mut Cx<World>| {
            cx.move_to(Phase::Late);
            cx.wait_for(&bell);
            note_after(cx, 1, "first");
        };
        let late = |cx: &mut Cx<World>| {
            cx.move_to(Phase::Late);
            busy_until(cx, 4);
            note(cx, "last");
        };
        let own_bell = bell.clone();
        cx.spawn(move |cx| {
            cx.move_to(Phase::Late);
            busy_until(cx, 3);
            own_bell.fire(());
        });
        cx.arm(listen).arm(|cx| busy_until(cx, 6)).arm(late).all();
    });
    assert_eq!(log, "first@4 last@4");
}
