//! Other threads that fire, complete, spawn and cancel.

use std::sync::mpsc::channel;
use std::thread;

use sinew::{Emitter, Error, Latch, Options, Phase, Scheduler, Task};

use crate::fixture::{Heard, elsewhere};
use crate::rig::{DT, Rig, note};

#[test]
fn what_other_threads_do_is_taken_in_in_order() {
    let (mut rig, hit, loaded) = (Rig::new(), Emitter::new(), Latch::new());
    let ((task, completer), spawner) = (Task::pending(), rig.spawner());
    rig.waiter("emitter", hit.clone());
    rig.waiter("task", task);
    rig.waiter("latch", loaded.clone());
    rig.step();
    elsewhere(|| loaded.fire(1));
    elsewhere(|| spawner.spawn(|cx| note(cx, "spawned:2")));
    elsewhere(|| completer.complete(3));
    elsewhere(|| hit.fire(4));
    rig.step();
    assert_eq!(rig.log(), "latch:1@2 spawned:2@2 task:Ok(3)@2 emitter:4@2");
}

#[test]
fn between_phases_this_thread_keeps_its_place_among_the_others() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let spawner = rig.spawner();
    let spawn_elsewhere = |n| elsewhere(|| spawner.spawn(move |cx| note(cx, n)));
    rig.waiter("hit", hit.clone());
    rig.step();
    spawn_elsewhere(1);
    hit.fire(2);
    spawn_elsewhere(3);
    rig.spawn(|cx| note(cx, 4));
    spawn_elsewhere(5);
    rig.step();
    assert_eq!(rig.log(), "1@2 hit:2@2 3@2 4@2 5@2");
}

#[test]
fn a_firing_from_another_thread_waits_for_the_next_phase() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let [update, late] = [Phase::Update, Phase::Late].map(|phase| {
        let hit = hit.clone();
        rig.spawn_with(phase, move |cx| (cx.wait_for(hit), cx.frame()))
    });
    rig.step();
    rig.spawn(move |_| elsewhere(|| hit.fire(7)));
    rig.steps(2);
    assert_eq!([late.take(), update.take()], [Some(Ok((7, 2))), Some(Ok((7, 3)))]);
}

#[test]
fn a_spawn_from_another_thread_waits_for_the_next_phase() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let spawner = cx.spawner();
        elsewhere(|| spawner.spawn(|cx| note(cx, "update")));
        elsewhere(|| spawner.spawn_with(Phase::Late, |cx| note(cx, "late")));
        spawner.spawn(|cx| note(cx, "local"));
    });
    rig.steps(2);
    assert_eq!(rig.log(), "local@1 late@1 update@2");
}

#[test]
fn each_fixed_step_takes_in_what_came_during_the_last() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let waiter = rig.spawn_with(Phase::Fixed, move |cx| (cx.wait_for(task), cx.time()));
    rig.spawn_with(Phase::Fixed, move |_| elsewhere(|| completer.complete(7)));
    rig.step_by(0.1);
    assert_eq!(waiter.take(), Some(Ok((Ok(7), 0.04))));
}

#[test]
fn a_loop_that_runs_the_phases_itself_takes_in_at_each() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    rig.waiter("a", task);
    rig.step();
    rig.advance(DT);
    elsewhere(|| completer.complete(7));
    rig.scheduler.run(&mut rig.world, Phase::Update);
    assert_eq!(rig.log(), "a:Ok(7)@2");
}

#[test]
fn a_guard_dropped_on_another_thread_unwinds_its_fiber_on_this_one() {
    let mut rig = Rig::new();
    let home = thread::current().id();
    let fiber = rig.spawn(move |cx| {
        cx.defer(|world| world.say(thread::current().id() == home)).wait_frames(9);
    });
    rig.step();
    let guard = fiber.cancel_on_drop();
    elsewhere(|| drop(guard));
    assert_eq!(rig.len(), 1);
    rig.step();
    assert_eq!((rig.len(), rig.log()), (0, "true".into()));
}

#[test]
fn a_cancel_from_another_thread_beats_the_firing_before_it() {
    let (mut rig, hit) = (Rig::new(), Emitter::new());
    let guard = rig.waiter("a", hit.clone()).cancel_on_drop();
    rig.step();
    elsewhere(|| {
        hit.fire(7);
        drop(guard);
    });
    rig.step();
    assert_eq!((rig.len(), rig.log()), (0, String::new()));
}

#[test]
fn cancelling_the_root_from_another_thread_spares_later_spawns() {
    let mut rig = Rig::new();
    let spawner = rig.spawner();
    elsewhere(|| {
        spawner.spawn(|cx| note(cx, "before"));
        spawner.root().cancel();
        spawner.spawn(|cx| note(cx, "after"));
    });
    rig.step();
    assert_eq!(rig.log(), "after@1");
}

#[test]
fn another_thread_can_make_pause_and_cancel_a_group() {
    let mut rig = Rig::new();
    let spawner = rig.spawner();
    let crew = elsewhere(|| spawner.root().child("crew"));
    elsewhere(|| spawner.spawn_with(&crew, |cx| cx.wait_until(|_| false)));
    elsewhere(|| spawner.spawn_with(&crew, |cx| note(cx, "began")));
    let pause = elsewhere(|| crew.pause());
    rig.steps(2);
    elsewhere(|| drop(pause));
    rig.step();
    assert_eq!((rig.len(), rig.log()), (1, "began@3".into()));
    elsewhere(|| crew.cancel());
    rig.step();
    assert_eq!(rig.len(), 0);
}

#[test]
fn a_firing_from_another_thread_stops_a_body_under_cancel_on() {
    let (mut rig, stop) = (Rig::new(), Emitter::new());
    let stop_me = stop.clone();
    let fiber = rig.spawn(move |cx| (cx.cancel_on(&stop_me, |cx| cx.wait_frames(9)), cx.frame()));
    rig.step();
    elsewhere(|| stop.fire(()));
    rig.step();
    assert_eq!(fiber.take(), Some(Ok((None, 2))));
}

#[test]
fn a_failure_names_the_line_on_the_other_thread() {
    let mut rig = Rig::new();
    let (spawner, options) = (rig.spawner(), Options::new().name("save"));
    let line = line!() + 1;
    elsewhere(|| spawner.spawn_with(options, |cx| cx.report(Error::TimedOut)));
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("one fiber fails") };
    assert_eq!((failure.name(), failure.error()), (Some("save"), &Error::TimedOut));
    assert_eq!((failure.spawn_site().file(), failure.spawn_site().line()), (file!(), line));
}

#[test]
fn a_spawn_that_was_on_its_way_at_shutdown_never_starts() {
    let mut rig = Rig::new();
    let (spawner, probe) = (rig.spawner(), rig.drop_probe());
    elsewhere(|| spawner.spawn(move |cx| note(cx, size_of_val(&probe))));
    rig.shut_down();
    assert_eq!(rig.drops(), 1);
    rig.step();
    assert_eq!(rig.log(), "");
}

#[test]
fn a_spawner_drops_its_closures_once_the_scheduler_is_gone() {
    let (rig, scheduler) = (Rig::new(), Scheduler::<()>::new());
    let (spawner, before, after) = (scheduler.spawner(), rig.drop_probe(), rig.drop_probe());
    elsewhere(|| spawner.spawn(move |_| drop(before)));
    drop(scheduler);
    assert_eq!(rig.drops(), 1);
    elsewhere(|| spawner.spawn(move |_| drop(after)));
    assert_eq!(rig.drops(), 2);
}

#[test]
fn a_listener_runs_on_the_thread_that_fires() {
    let (hit, (tell, told)) = (Emitter::new(), channel());
    hit.listen(move |&firer| tell.send(firer == thread::current().id()).unwrap());
    elsewhere(|| hit.fire(thread::current().id()));
    assert_eq!(told.try_recv(), Ok(true));
}

#[test]
fn a_firing_made_during_another_threads_does_not_block_and_is_delivered_after_it() {
    let (hit, heard) = (Emitter::new(), Heard::default());
    let inner = hit.clone();
    hit.listen_once(move |_| elsewhere(|| inner.fire(2)));
    hit.listen(heard.ear("b"));
    hit.fire(1);
    assert_eq!(heard.take(), "b1 b2");
}

#[test]
fn schedulers_on_two_threads_wake_each_other() {
    let (mut rig, (ping, send_ping), pong) = (Rig::new(), Task::pending(), Latch::new());
    let send_pong = pong.clone();
    let server = thread::spawn(move || {
        let mut rig = Rig::new();
        let fiber = rig.spawn(move |cx| send_pong.fire(cx.wait_for(ping).map(|n: u32| n + 1)));
        rig.result_of(fiber)
    });
    let client = rig.spawn(move |cx| {
        send_ping.complete(1);
        cx.wait_for(pong)
    });
    assert_eq!((rig.result_of(client), server.join().unwrap()), (Ok(2), true));
}

#[test]
fn a_body_that_another_thread_interrupts_never_runs_during_its_handler() {
    let (mut rig, hit, go_on) = (Rig::new(), Emitter::new(), Emitter::new());
    let (heard, awaited) = (hit.clone(), go_on.clone());
    rig.spawn(move |cx| {
        let body = |cx: &mut sinew::Cx<_>| {
            cx.wait_for(&awaited);
            cx.next_frame();
            note(cx, "body");
        };
        cx.interruptible(&heard, body, |cx, ()| {
            note(cx, "stun");
            cx.race(|cx| cx.wait_frames(2), |cx| cx.wait_frames(9));
            note(cx, "over");
            sinew::Reaction::Resume
        });
    });
    rig.step();
    // The first firing wakes the caller, and the second finds it in the middle of a phase.
    elsewhere(|| hit.fire(()));
    rig.spawn(move |cx| {
        cx.wait_frames(2);
        elsewhere(|| hit.fire(()));
        go_on.fire(());
    });
    rig.run_out();
    assert_eq!(rig.log(), "stun@2 over@4 stun@5 over@7 body@7");
}

#[test]
fn a_thread_that_fires_flat_out_leaves_the_game_a_bounded_share() {
    use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

    let (hit, game) = (Emitter::new(), thread::current().id());
    let (delivered_here, stop) = (std::sync::Arc::new(AtomicU32::new(0)), AtomicBool::new(false));
    let (counter, other) = (delivered_here.clone(), hit.clone());
    // Each firing that the game delivers lasts until the other thread has made one more.
    hit.listen(move |()| {
        let (before, began) = (other.firings(), std::time::Instant::now());
        if thread::current().id() == game && counter.fetch_add(1, SeqCst) < 5_000 {
            while other.firings() == before && began.elapsed().as_millis() < 1 {}
        }
    });
    let most = thread::scope(|scope| {
        scope.spawn(|| {
            std::iter::repeat(()).take_while(|()| !stop.load(SeqCst)).for_each(|()| hit.fire(()))
        });
        let mut most = 0;
        while most == 0 || hit.firings() < 20_000 {
            hit.fire(());
            most = most.max(delivered_here.swap(0, SeqCst));
        }
        stop.store(true, SeqCst);
        most
    });
    hit.clear_listeners();
    assert!(most < 1_000, "one call delivered {most} firings");
}

#[test]
fn a_snapshot_tells_a_queued_job_from_a_running_one() {
    let (mut rig, (jobs, queue)) = (Rig::new(), channel());
    let ((started, has_started), (release, is_released)) = (channel(), channel::<()>());
    rig.set_workers(move |job| jobs.send(job).unwrap());
    rig.spawn(move |cx| {
        cx.wait_for(cx.background(move || started.send(()).is_ok() && is_released.recv().is_ok()))
    });
    rig.step();
    assert!(rig.snapshot().to_string().contains("a task (queued for a worker)"));
    let worker = thread::spawn(queue.recv().unwrap());
    has_started.recv().unwrap();
    assert!(rig.snapshot().to_string().contains("a task (running)"));
    drop(release);
    worker.join().unwrap();
}

#[test]
fn every_scheduler_in_a_process_shares_one_pool_of_workers() {
    let mut rigs: Vec<_> = (0..200).map(|_| Rig::new()).collect();
    let worker = |rig: &mut Rig| {
        let fiber = rig.spawn(|cx| cx.wait_for(cx.background(|| thread::current().id())));
        rig.result_of(fiber).unwrap()
    };
    let workers: std::collections::HashSet<_> = rigs.iter_mut().map(worker).collect();
    assert!(workers.len() <= thread::available_parallelism().unwrap().get().max(2));
}

#[test]
fn an_interrupt_from_this_thread_does_not_overtake_one_from_another() {
    let mut rig = Rig::new();
    let hit = Emitter::new();
    let heard = hit.clone();
    rig.spawn(move |cx| {
        let handler = |cx: &mut sinew::Cx<_>, number| {
            note(cx, number);
            sinew::Reaction::Resume
        };
        cx.interruptible(&heard, |cx| cx.wait_frames(3), handler);
    });
    rig.spawn(move |_| {
        elsewhere(|| hit.fire("first"));
        hit.fire("second");
    });
    rig.run_out();
    assert_eq!(rig.log(), "first@1 second@1");
}
