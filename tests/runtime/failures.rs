//! Where a fiber's panic or error goes.

use sinew::{Cx, Error, Options, Phase};

use crate::rig::{Rig, World, note, panic_text};

fn fail_in_frame_2(cx: &mut Cx<World>) {
    cx.next_frame();
    panic!("oops");
}

/// The text of each error that the handler has been given.
fn reported(rig: &Rig) -> Vec<String> {
    rig.failures().iter().map(|failure| failure.error().to_string()).collect()
}

#[test]
fn a_panic_ends_its_own_fiber_only() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.branch(fail_in_frame_2);
        cx.wait_frames(2);
        note(cx, "parent");
    });
    rig.run_out();
    assert_eq!((rig.log().as_str(), rig.failures().len()), ("parent@3", 1));
}

#[test]
fn a_panic_runs_the_fibers_cleanup() {
    let mut rig = Rig::new();
    rig.spawn(|cx| fail_in_frame_2(&mut cx.defer(|world| world.say("cleanup"))));
    rig.run_out();
    assert_eq!((rig.log().as_str(), rig.failures().len()), ("cleanup", 1));
}

#[test]
fn an_unreceived_panic_is_reported_once_with_the_name_and_spawn_site() {
    let mut rig = Rig::new();
    let (_handle, line) = (rig.spawn_with("sentry", fail_in_frame_2), line!());
    rig.steps(2);
    let [failure] = &rig.failures()[..] else { panic!("expected one failure") };
    let site = failure.spawn_site();
    assert_eq!((failure.name(), site.file(), site.line()), (Some("sentry"), file!(), line));
    assert_eq!(
        failure.to_string(),
        format!("fiber `sentry` (spawned at {site}): it panicked: oops")
    );
    rig.steps(2);
    assert!(rig.failures().is_empty());
}

#[test]
fn a_panic_goes_to_its_waiter_and_not_to_the_handler() {
    for home in [Phase::Update, Phase::EndOfFrame] {
        let mut rig = Rig::new();
        let failing = rig.spawn(fail_in_frame_2);
        let waiter = rig.spawn_with(home, |cx| cx.wait_for(failing).unwrap_err().to_string());
        rig.run_out();
        assert_eq!(waiter.take().unwrap().unwrap(), "it panicked: oops");
        assert!(rig.failures().is_empty());
    }
}

#[test]
fn every_watcher_gets_the_panic() {
    let mut rig = Rig::new();
    let failing = rig.spawn(fail_in_frame_2);
    for watch in [failing.watch(), failing.watch()] {
        rig.spawn(|cx| cx.wait_for(watch).map_err(|error| cx.world().say(error)));
    }
    rig.run_out();
    assert_eq!(rig.log(), "it panicked: oops it panicked: oops");
}

#[test]
fn a_panic_taken_before_the_end_of_the_frame_is_not_reported() {
    let mut rig = Rig::new();
    let failing = rig.spawn(|_| panic!("oops"));
    rig.advance(0.0);
    rig.scheduler.run(&mut rig.world, Phase::Update);
    assert!(matches!(failing.take(), Some(Err(Error::Panicked(_)))));
    rig.scheduler.run(&mut rig.world, Phase::EndOfFrame);
    assert!(rig.failures().is_empty());
}

#[test]
fn a_reported_panic_can_still_be_taken() {
    let mut rig = Rig::new();
    let failing = rig.spawn(fail_in_frame_2);
    rig.run_out();
    assert_eq!(failing.take(), Some(Err(rig.failures()[0].error().clone())));
}

#[test]
fn a_panic_whose_waiter_is_cancelled_first_is_reported() {
    let mut rig = Rig::new();
    let failing = rig.spawn(fail_in_frame_2);
    let waiter = rig.spawn(|cx| cx.wait_for(failing));
    rig.spawn(move |cx| {
        cx.next_frame();
        waiter.cancel();
    });
    rig.run_out();
    assert_eq!(reported(&rig), ["it panicked: oops"]);
}

#[test]
fn a_host_that_never_runs_the_last_phase_still_hears_of_failures() {
    let mut rig = Rig::new();
    rig.spawn(|_| panic!("oops"));
    rig.advance(0.0);
    rig.scheduler.run(&mut rig.world, Phase::Update);
    rig.advance(0.0);
    assert_eq!(reported(&rig), ["it panicked: oops"]);
}

#[test]
fn a_returned_error_is_reported_like_a_panic() {
    let mut rig = Rig::new();
    rig.try_spawn("settings", |_| Ok("loud".parse::<u8>()?));
    rig.step();
    assert_eq!(reported(&rig), ["invalid digit found in string"]);
}

#[test]
fn a_fiber_past_the_limit_fails_with_the_remedy_and_the_rest_run() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(2);
    (0..3).for_each(|_| drop(rig.spawn(|cx| cx.world().count += 1)));
    rig.step();
    let [text] = &reported(&rig)[..] else { panic!("expected one failure") };
    assert!(text.contains("limit of 2 fibers") && text.contains("set_fiber_limit"), "{text}");
    assert_eq!(rig.world.count, 2);
}

#[test]
fn a_fiber_that_can_get_no_stack_fails_to_its_waiter() {
    let mut rig = Rig::new();
    let huge = rig.spawn_with(Options::new().stack_size(usize::MAX), |_| ());
    let waiter = rig.spawn(|cx| cx.wait_for(huge));
    rig.step();
    assert!(matches!(waiter.take(), Some(Ok(Err(Error::Limit(_))))));
}

#[test]
fn a_panic_in_the_handler_continues_in_tick_and_the_scheduler_goes_on() {
    let mut rig = Rig::new();
    rig.on_error(|failure| panic!("fatal: {}", failure.error()));
    rig.spawn(|_| panic!("oops"));
    let survivor = rig.spawn(|cx| cx.next_frame());
    assert_eq!(panic_text(|| rig.step()), "fatal: it panicked: oops");
    rig.step();
    assert_eq!(survivor.take(), Some(Ok(())));
}

#[test]
fn a_fiber_that_the_handler_cancels_unwinds_in_that_tick() {
    let mut rig = Rig::new();
    let bystander = rig.spawn(|cx| cx.wait_frames(9));
    rig.on_error(move |_| bystander.cancel());
    rig.spawn(|_| panic!("oops"));
    rig.step();
    assert_eq!(rig.len(), 0);
}

#[test]
fn a_panic_in_a_closure_that_has_cancelled_its_own_fiber_is_reported_once() {
    for has_stack in [true, false] {
        let mut rig = Rig::new();
        let group = rig.root().child("own");
        let mut guard = Some(group.clone().cancel_on_drop());
        let step = move |world: &mut World, _| {
            world.count += 1;
            if world.count == 2 {
                guard.take();
                panic!("too late");
            }
            None::<()>
        };
        match has_stack {
            true => rig.spawn_with(&group, |cx| cx.each_frame(step)),
            false => rig.spawn_each_frame_with(&group, step),
        };
        rig.steps(4);
        let errors: Vec<_> = rig.failures().iter().map(|it| it.error().to_string()).collect();
        assert_eq!(errors, ["it panicked: too late"]);
    }
}
