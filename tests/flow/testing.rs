//! The public rig.

use sinew::testing::Rig;

use crate::rig::panic_text;

fn counting() -> Rig<u32> {
    let rig = Rig::new(0);
    rig.scheduler().spawn_with("counter", |cx| {
        loop {
            cx.wait_seconds(0.5);
            *cx.world() += 1;
        }
    });
    rig
}

#[test]
fn it_runs_until_a_condition_holds_and_gives_the_frame() {
    let mut rig = counting();
    assert_eq!(rig.run_until(|&count| count == 2, 61), 61);
    rig.set_dt(0.5);
    rig.step(3);
    assert_eq!(*rig.world(), 5);
}

#[test]
fn it_gives_up_at_its_bound_with_a_snapshot() {
    let text = panic_text(|| counting().run_until(|&count| count == 2, 60));
    assert!(text.starts_with("in frame 60, the condition did not hold within 60 frames"), "{text}");
    assert!(text.contains("counter (") && text.contains("waits for time"), "{text}");
}

#[test]
fn it_fails_with_the_end_of_the_history() {
    let text = panic_text(|| counting().run_until(|_| false, 601));
    let (_, events) = text.split_once("The last events:\n").unwrap();
    assert_eq!(events.lines().count(), 30, "{text}");
    assert!(events.lines().last().unwrap().contains("frame 601: `counter` waits for time"));
}

#[test]
fn it_gives_a_fibers_value_or_says_why_there_is_none() {
    let mut rig = counting();
    let (returns, exits) = (rig.scheduler().spawn(|_| 7), rig.scheduler().spawn(|cx| cx.exit()));
    assert_eq!(rig.finish(returns, 1), 7);
    assert!(panic_text::<()>(|| rig.finish(exits, 1)).contains("gave no value: it was cancelled"));
}

#[test]
fn a_failure_in_any_fiber_or_cleanup_fails_the_test() {
    let mut rig = counting();
    rig.scheduler().spawn(|cx| cx.report("oops"));
    rig.scheduler().spawn(|cx| cx.defer(|_| panic!("in cleanup")).wait_frames(9));
    assert!(panic_text(|| rig.step(1)).contains("oops"));
    assert!(panic_text(|| drop(rig)).contains("in cleanup"));
}
