//! Jobs and messages on a page.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sinew::{Error, Phase, Scheduler};

use crate::child;
use crate::rig::{OnDrop, Rig, note};

#[test]
fn a_job_runs_when_the_phase_ends_and_its_result_arrives_in_the_waiters_phase() {
    let (mut rig, has_run) = (Rig::new(), Arc::new(AtomicBool::new(false)));
    let (flag, seen) = (has_run.clone(), has_run.clone());
    rig.spawn(move |cx| {
        let task = cx.background(move || flag.swap(true, Relaxed));
        assert!(!seen.load(Relaxed));
        let result = cx.wait_for(task);
        note(cx, format!("{result:?}:{:?}", cx.phase()));
    });
    rig.advance(0.1);
    rig.scheduler.run(&mut rig.world, Phase::Update);
    assert!(has_run.load(Relaxed));
    rig.run_out();
    assert_eq!(rig.log(), "Ok(false):Update@2");
}

#[test]
fn a_jobs_panic_reaches_its_waiter() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| panic!("no path"))));
    rig.run_out();
    let result: Result<(), _> = fiber.take().unwrap().unwrap();
    assert!(matches!(result, Err(Error::Panicked(panic)) if panic.message() == "no path"));
}

#[test]
fn a_job_from_the_last_cleanup_still_runs() {
    let (mut scheduler, has_run) = (Scheduler::new(), Arc::new(AtomicBool::new(false)));
    let flag = has_run.clone();
    scheduler.spawn(move |cx| {
        let waited = std::panic::AssertUnwindSafe(|| cx.wait_frames(9));
        let cancellation = std::panic::catch_unwind(waited).unwrap_err();
        drop(cx.background(move || flag.store(true, Relaxed)));
        std::panic::resume_unwind(cancellation)
    });
    scheduler.tick(&mut (), 0.1);
    drop(scheduler);
    assert!(has_run.load(Relaxed));
}

#[test]
fn a_failure_that_nobody_handles_goes_to_the_console_with_its_text_whole() {
    let ending = child::run_this(|| {
        std::panic::set_hook(Box::new(|_| ()));
        let mut scheduler = Scheduler::new();
        scheduler.spawn_with("orc", |_| panic!("no\0 axe"));
        scheduler.tick(&mut (), 0.1);
    });
    ending.assert_succeeded();
    assert!(ending.stderr.starts_with("sinew: fiber `orc`"), "{ending:?}");
    assert!(ending.stderr.ends_with("it panicked: no axe\n"), "{ending:?}");
}

#[test]
fn a_panic_in_a_destructor_that_has_nowhere_to_go_goes_to_the_console() {
    let ending = child::run_this(|| {
        std::panic::set_hook(Box::new(|_| ()));
        let (rig, bomb) = (Rig::new(), OnDrop(|| panic!("bang")));
        rig.spawn(move |_| drop(bomb));
    });
    ending.assert_succeeded();
    assert_eq!(ending.stderr, "sinew: a destructor panicked: bang\n");
}
