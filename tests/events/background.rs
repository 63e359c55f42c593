//! Jobs on Sinew's workers, and on an engine's.

use std::collections::HashSet;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, OnceLock};
use std::thread;

use sinew::wait::{first, forever, frames};
use sinew::{Error, Fallible, Job, Scheduler};

use crate::fixture::{PATIENCE, elsewhere};
use crate::rig::{Rig, note};

/// Replaces the workers with a queue, so that the test says when each job runs.
fn hold_jobs(rig: &Rig) -> Receiver<Box<dyn FnOnce() + Send>> {
    let (sender, jobs) = channel();
    rig.set_workers(move |job| sender.send(job).unwrap());
    jobs
}

fn disk_full(_: &Job) -> Fallible {
    Err("disk full".into())
}

#[test]
fn a_job_runs_on_a_named_worker_and_the_fiber_resumes_on_its_own_thread() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| (cx.wait_for(cx.background(thread::current)), thread::current()));
    let (worker, resumed_on) = rig.result_of(fiber);
    assert!(worker.unwrap().name().unwrap().starts_with("sinew worker "));
    assert_eq!(resumed_on.id(), thread::current().id());
}

#[test]
fn panics_arrive_as_errors_and_cost_the_pool_no_worker() {
    let mut rig = Rig::new();
    let more_than_the_workers = thread::available_parallelism().map_or(1, usize::from) + 2;
    for _ in 0..more_than_the_workers {
        let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| -> u32 { panic!("no path") })));
        assert_eq!(rig.result_of(fiber).unwrap_err().to_string(), "it panicked: no path");
    }
}

#[test]
fn one_job_may_block_while_another_works() {
    let (mut rig, (sender, receiver)) = (Rig::new(), channel());
    let fiber = rig.spawn(|cx| {
        let blocked = cx.background(move || receiver.recv_timeout(PATIENCE));
        cx.background(move || sender.send(7));
        cx.wait_for(blocked)
    });
    assert_eq!(rig.result_of(fiber), Ok(Ok(7)));
}

#[test]
fn a_job_can_use_the_question_mark() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        ["12", "x"].map(|text| cx.wait_for(cx.try_background(move |_| Ok(text.parse::<u32>()?))))
    });
    let results = rig.result_of(fiber).map(|result| result.map_err(|error| error.to_string()));
    assert_eq!(results, [Ok(12), Err("invalid digit found in string".into())]);
}

#[test]
fn a_fiber_can_watch_the_progress_of_a_running_job() {
    let (mut rig, (go_on, gate)) = (Rig::new(), channel());
    let fiber = rig.spawn(move |cx| {
        let task = cx.try_background(move |job| {
            job.report(0.5);
            Ok(gate.recv()?)
        });
        let midway = cx.each_frame(|_, _| Some(task.progress()).filter(|&done| done > 0.0));
        go_on.send("level").unwrap();
        (midway, cx.wait_for(&task), task.progress())
    });
    assert_eq!(rig.result_of(fiber), (0.5, Ok("level"), 1.0));
}

#[test]
fn a_small_load_starts_though_every_worker_is_blocked() {
    let mut rig = Rig::new();
    let blocked_jobs = thread::available_parallelism().map_or(1, usize::from) + 2;
    let fiber = rig.spawn(move |cx| {
        let block = |_| {
            let (gate, opened) = channel::<()>();
            cx.background(move || opened.recv());
            gate
        };
        let _gates: Vec<_> = (0..blocked_jobs).map(block).collect();
        cx.wait_for(cx.background(|| "level"))
    });
    assert_eq!(rig.result_of(fiber), Ok("level"));
}

/// A scheduler with a job that writes only once the fiber that began it has been unwound.
fn saving_at_exit(file: Arc<OnceLock<&'static str>>) -> Scheduler<()> {
    let mut scheduler = Scheduler::new();
    scheduler.set_shutdown_timeout(PATIENCE);
    scheduler.spawn(|cx| {
        let (_gate, opened) = channel::<()>();
        cx.background(move || {
            _ = opened.recv();
            (0..1000).for_each(|_| thread::yield_now());
            file.set("saved")
        });
        cx.wait_for(forever());
    });
    scheduler.tick(&mut (), 0.1);
    scheduler
}

#[test]
fn shutdown_waits_for_a_job_that_is_writing() {
    let file = Arc::default();
    let mut scheduler = saving_at_exit(Arc::clone(&file));
    scheduler.shutdown(&mut ());
    assert_eq!(file.get(), Some(&"saved"));
}

#[test]
fn dropping_the_scheduler_waits_for_it_too() {
    let file = Arc::default();
    drop(saving_at_exit(Arc::clone(&file)));
    assert_eq!(file.get(), Some(&"saved"));
}

#[test]
fn shutdown_delivers_the_error_of_a_job_that_it_waited_for() {
    let mut rig = Rig::new();
    rig.spawn_with("autosave", |cx| {
        let (_gate, opened) = channel::<()>();
        cx.try_background(move |job| opened.recv().or_else(|_| disk_full(job)));
        cx.wait_for(forever());
    });
    rig.step();
    rig.shut_down();
    let [failure] = &rig.failures()[..] else { panic!("one job fails") };
    assert_eq!(failure.error().to_string(), "disk full");
}

#[test]
fn shutdown_delivers_it_though_a_fiber_was_waiting_for_the_job() {
    let mut rig = Rig::new();
    rig.spawn_with("autosave", |cx| {
        let (_gate, opened) = channel::<()>();
        cx.wait_for(cx.try_background(move |job| opened.recv().or_else(|_| disk_full(job))))
    });
    rig.step();
    rig.shut_down();
    let [failure] = &rig.failures()[..] else { panic!("one job fails") };
    assert_eq!(failure.error().to_string(), "disk full");
}

#[test]
fn a_job_that_outlasts_the_timeout_is_reported_once_and_runs_on() {
    let (go_on, gate) = channel::<()>();
    let (tell, told) = channel();
    let mut rig = Rig::new();
    rig.set_shutdown_timeout(0.0);
    rig.spawn_with("listener", move |cx| {
        cx.wait_for(cx.try_background(move |job| {
            gate.recv_timeout(PATIENCE)?;
            Ok(tell.send(job.is_abandoned())?)
        }))
    });
    rig.step();
    rig.shut_down();
    let [failure] = &rig.failures()[..] else { panic!("one job is left") };
    assert_eq!(failure.name(), Some("listener"));
    assert!(failure.to_string().contains("`Scheduler::set_shutdown_timeout`"), "{failure}");

    rig.set_shutdown_timeout(f64::INFINITY);
    drop(rig);
    go_on.send(()).expect("the worker is still blocked");
    assert_eq!(told.recv_timeout(PATIENCE), Ok(true));
}

#[test]
fn shutdown_does_not_wait_for_the_jobs_of_another_scheduler() {
    let (go_on, gate) = channel::<()>();
    let mut busy = Rig::new();
    busy.spawn(|cx| cx.wait_for(cx.background(move || gate.recv())));
    busy.step();

    let mut idle = Rig::new();
    idle.set_shutdown_timeout(f64::INFINITY);
    let fiber = idle.spawn(|cx| cx.wait_for(cx.background(|| 7)));
    assert_eq!(idle.result_of(fiber), Ok(7));
    drop(idle);
    go_on.send(()).expect("the other job is still blocked");
}

#[test]
fn a_fiber_that_a_job_spawns_during_shutdown_never_starts() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let (_gate, opened) = channel::<()>();
        let spawner = cx.spawner();
        cx.background(move || {
            _ = opened.recv();
            spawner.spawn(|cx| note(cx, "late"));
        });
        cx.wait_for(forever());
    });
    rig.step();
    rig.shut_down();
    rig.step();
    assert_eq!(rig.log(), "");
}

#[test]
fn a_thousand_schedulers_share_one_pool() {
    let mut rigs: Vec<_> = (0..1000).map(|_| Rig::new()).collect();
    let mut workers = HashSet::new();
    for rig in &mut rigs {
        let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| thread::current().id())));
        workers.insert(rig.result_of(fiber).unwrap());
    }
    assert!(workers.len() < 500, "{} threads", workers.len());
}

#[test]
fn the_workers_end_once_the_scheduler_is_gone() {
    thread_local!(static KEPT: std::cell::Cell<Option<std::sync::mpsc::Sender<()>>> = None.into());
    let (mut rig, (alive, ended)) = (Rig::new(), channel());
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| KEPT.set(Some(alive)))));
    rig.result_of(fiber).unwrap();
    drop(rig);
    assert_eq!(ended.recv_timeout(PATIENCE), Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn replaced_workers_get_the_jobs_and_fibers_resume_in_the_order_of_completion() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    for name in ["a", "b", "c"] {
        rig.spawn(move |cx| {
            let name = cx.wait_for(cx.background(move || name)).unwrap();
            note(cx, name);
        });
    }
    rig.steps(2);
    jobs.try_iter().collect::<Vec<_>>().into_iter().rev().for_each(elsewhere);
    rig.step();
    assert_eq!(rig.log(), "c@3 b@3 a@3");
}

#[test]
fn workers_that_run_the_job_on_the_spot_cost_no_frame() {
    let mut rig = Rig::new();
    rig.set_workers(|job| job());
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| 7)));
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(Ok(7))));
}

#[test]
fn a_job_that_the_workers_drop_gives_abandoned() {
    let mut rig = Rig::new();
    rig.set_workers(drop);
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| 7)));
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(Err(Error::Abandoned))));
}

#[test]
fn a_jobs_panic_reaches_the_fiber_with_its_payload_and_not_the_engines_thread() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| -> () { std::panic::panic_any(7) })));
    rig.step();
    jobs.try_iter().for_each(elsewhere);
    let Err(Error::Panicked(panic)) = rig.result_of(fiber) else { panic!("the job panicked") };
    assert_eq!(panic.into_payload().downcast_ref(), Some(&7));
}

#[test]
fn the_job_of_a_cancelled_fiber_still_runs_and_sees_that_it_is_abandoned() {
    let (mut rig, (tell, told)) = (Rig::new(), channel());
    let jobs = hold_jobs(&rig);
    let [cancelled, _] = [tell.clone(), tell].map(|tell| {
        rig.spawn(|cx| {
            cx.wait_for(cx.try_background(move |job| Ok(tell.send(job.is_abandoned())?)))
        })
    });
    rig.step();
    cancelled.cancel();
    rig.step();
    jobs.try_iter().for_each(elsewhere);
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_task_can_outlive_the_fiber_that_began_it() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    let starter = rig.spawn(|cx| cx.try_background(|job| Ok(job.is_abandoned())));
    let task = rig.result_of(starter);
    jobs.try_iter().for_each(elsewhere);
    assert_eq!(task.take(), Some(Ok(false)));
}

#[test]
fn an_error_that_nobody_takes_is_reported_once_in_the_name_of_the_fiber_that_began_the_job() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    rig.spawn_with("save", |cx| drop(cx.try_background(disk_full)));
    rig.step();
    jobs.try_iter().for_each(elsewhere);
    rig.steps(3);
    let [failure] = &rig.failures()[..] else { panic!("one job fails") };
    assert_eq!((failure.name(), failure.error().to_string()), (Some("save"), "disk full".into()));
}

#[test]
fn an_error_is_not_reported_while_its_task_is_kept_or_once_it_is_taken() {
    let mut rig = Rig::new();
    rig.set_workers(elsewhere);
    let starter = rig.spawn(|cx| [(); 2].map(|()| cx.try_background(disk_full)));
    let [taken, ignored] = rig.result_of(starter);
    rig.step();
    assert_eq!(rig.failures().len(), 0);
    assert!(taken.take().unwrap().is_err());
    drop((taken, ignored));
    rig.step();
    assert_eq!(rig.failures().len(), 1);
}

#[test]
fn the_error_of_a_job_whose_waiter_was_cancelled_is_not_reported() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    let waiter = rig.spawn(|cx| cx.wait_for(cx.try_background(disk_full)));
    rig.step();
    waiter.cancel();
    rig.step();
    jobs.try_iter().for_each(elsewhere);
    rig.step();
    assert_eq!(rig.failures().len(), 0);
}

#[test]
fn a_job_that_stops_early_because_it_lost_a_wait_is_not_reported() {
    let mut rig = Rig::new();
    let jobs = hold_jobs(&rig);
    let search = |job: &Job| Ok((!job.is_abandoned()).then_some("path").ok_or("stopped")?);
    rig.spawn(move |cx| cx.wait_for(first(cx.try_background(search), frames(1))));
    rig.steps(2);
    jobs.try_iter().for_each(elsewhere);
    rig.step();
    assert_eq!(rig.failures().len(), 0);
}
