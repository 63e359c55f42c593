//! What reaches standard error, read from a second run of this binary.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::process::Command;

use sinew::{Fiber, Scheduler};

/// Runs the calling test again in a child that calls `code`, and gives the
/// child's standard error. In the child it gives `None`.
fn stderr_of(code: impl FnOnce()) -> Option<String> {
    if std::env::var_os("SINEW_TEST_CHILD").is_some() {
        code();
        return None;
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env("SINEW_TEST_CHILD", "1")
        .output();
    Some(String::from_utf8(child.unwrap().stderr).unwrap())
}

#[test]
fn the_default_handler_prints_a_failure_once() {
    let Some(stderr) = stderr_of(|| {
        let mut scheduler = Scheduler::new();
        scheduler.spawn_with("sentry", |_| panic!("oops"));
        (0..3).for_each(|_| scheduler.tick(&mut (), 0.0));
    }) else {
        return;
    };
    assert_eq!(stderr.matches("sinew: fiber `sentry` (spawned at ").count(), 1, "{stderr}");
    assert!(stderr.contains("): it panicked: oops\n"), "{stderr}");
}

#[test]
fn a_nan_wait_panics_at_the_callers_line() {
    let line = line!() + 3;
    let Some(stderr) = stderr_of(|| {
        let mut scheduler = Scheduler::new();
        scheduler.spawn(|cx| cx.wait_seconds(f64::NAN));
        scheduler.tick(&mut (), 0.0);
    }) else {
        return;
    };
    assert!(stderr.contains(&format!("panicked at {}:{line}:", file!())), "{stderr}");
}

#[test]
fn running_an_ended_fiber_panics_at_the_callers_line() {
    let line = line!() + 4;
    let Some(stderr) = stderr_of(|| {
        let mut fiber = Fiber::<(), (), ()>::new(|_, ()| ());
        fiber.run(());
        fiber.run(());
    }) else {
        return;
    };
    assert!(stderr.contains(&format!("panicked at {}:{line}:", file!())), "{stderr}");
}
