//! `wait_until`, `wait_while` and `each_frame`.

use sinew::Phase;

use crate::rig::{Rig, note};

#[test]
fn a_condition_that_holds_costs_no_frame() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_until(|_| true);
        cx.wait_while(|_| false);
        let value = cx.each_frame(|_, _| Some(7));
        note(cx, value);
    });
    rig.step();
    assert_eq!(rig.log(), "7@1");
}

#[test]
fn a_predicate_is_called_at_once_and_then_once_a_frame() {
    let mut rig = Rig::new();
    let waiter = rig.spawn(|cx| {
        let mut calls = 0;
        cx.wait_until(|world| {
            calls += 1;
            world.flag
        });
        calls
    });
    rig.steps(4);
    rig.world.flag = true;
    rig.step();
    assert_eq!(waiter.take(), Some(Ok(5)));
}

#[test]
fn wait_while_ends_when_its_condition_stops_holding() {
    let mut rig = Rig::new();
    let waiter = rig.spawn(|cx| cx.wait_while(|world| world.count < 3));
    while !waiter.is_finished() {
        rig.world.count += 1;
        rig.step();
    }
    assert_eq!(rig.frame(), 3);
}

#[test]
fn each_frame_gets_the_scaled_delta_and_returns_its_value() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(0.5);
    let stepper = rig.spawn(|cx| {
        cx.each_frame(|world, dt| {
            world.say(dt);
            (dt > 1.0).then_some("long")
        })
    });
    [0.5, 1.0, 4.0, 1.0].into_iter().for_each(|dt| rig.step_by(dt));
    assert_eq!((rig.log().as_str(), stepper.take()), ("0.25 0.5 2", Some(Ok("long"))));
}

#[test]
fn each_frame_in_fixed_runs_once_a_step() {
    let mut rig = Rig::new();
    rig.spawn_with(Phase::Fixed, |cx| {
        cx.each_frame(|world, dt| {
            world.say(dt);
            None::<()>
        })
    });
    rig.step_by(0.07);
    assert_eq!(rig.log(), "0.02 0.02 0.02");
}

#[test]
fn a_condition_is_tested_at_its_fibers_place_in_the_order() {
    let mut rig = Rig::new();
    let waiter = |name| {
        rig.spawn(move |cx| {
            cx.wait_until(|world| world.flag);
            note(cx, name);
        })
    };
    waiter("before");
    rig.spawn(|cx| {
        cx.next_frame();
        cx.world().flag = true;
    });
    waiter("after");
    rig.run_out();
    assert_eq!(rig.log(), "after@2 before@3");
}

#[test]
fn a_condition_still_holds_when_its_fiber_resumes() {
    let mut rig = Rig::new();
    for _ in 0..3 {
        rig.spawn(|cx| {
            cx.wait_until(|world| world.count > 0);
            cx.world().count -= 1;
        });
    }
    rig.step();
    rig.world.count = 2;
    rig.step();
    assert_eq!((rig.world.count, rig.len()), (0, 1));
}

#[test]
fn a_panic_in_a_predicate_continues_in_its_fiber() {
    let mut rig = Rig::new();
    let waiter = rig.spawn(|cx| {
        let caught = cx.catch(|cx| cx.wait_until(|world| world.flag && panic!("bad test")));
        cx.next_frame();
        caught.unwrap_err().to_string()
    });
    rig.step();
    rig.world.flag = true;
    rig.run_out();
    assert_eq!(waiter.take().unwrap().unwrap(), "it panicked: bad test");
}

#[test]
fn a_step_may_own_a_large_state_which_is_dropped_once() {
    let mut rig = Rig::new();
    let state = (rig.drop_probe(), [1_i64; 100]);
    rig.spawn(move |cx| {
        cx.each_frame(move |world, _| {
            let (_probe, table) = &state;
            world.count += table.iter().sum::<i64>();
            (world.count == 300).then_some(())
        });
        cx.next_frame();
    });
    rig.steps(3);
    assert_eq!((rig.world.count, rig.drops(), rig.len()), (300, 1, 1));
}

#[test]
fn an_unmet_condition_does_not_switch_to_its_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_until(|world| world.flag));
    rig.steps(2);
    assert_eq!(rig.stats().resumed(), 0);
}

#[test]
fn chained_legs_of_each_frame_for_step_once_a_frame() {
    let mut rig = Rig::new();
    let legs = rig.spawn(|cx| {
        [0.5, 0.0, 0.25].map(|length| {
            let end = cx.each_frame_for(length, |world, _| {
                world.count += 1;
                (world.count == 33).then_some("wall")
            });
            (end, cx.frame())
        })
    });
    rig.run_out();
    assert_eq!(legs.take(), Some(Ok([(None, 31), (None, 32), (Some("wall"), 33)])));
}
