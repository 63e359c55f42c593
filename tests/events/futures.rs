//! Fibers that wait for futures, and handles and tasks as futures, polled by hand.

use std::future::{pending, poll_fn, ready};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, channel};
use std::task::{Context, Poll, Wake, Waker};

use sinew::{Emitter, Error, Handle, Scheduler, Task};

use crate::fixture::elsewhere;
use crate::rig::{Rig, note};

/// An executor that only counts its wake-ups.
#[derive(Default)]
struct Executor(AtomicUsize);

impl Wake for Executor {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl Executor {
    fn new() -> Arc<Self> {
        Arc::default()
    }

    fn poll<F: Future + Unpin>(self: &Arc<Self>, future: &mut F) -> Poll<F::Output> {
        Pin::new(future).poll(&mut Context::from_waker(&self.clone().into()))
    }

    fn wakes(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// Spawns a fiber whose future hands out a waker at each of its first `polls`,
/// and is then ready. The fiber logs that, and sleeps for good.
fn poll_me(rig: &Rig, mut polls: u32) -> (Handle<()>, Receiver<Waker>) {
    let (sender, wakers) = channel();
    let future = poll_fn(move |context| {
        let Some(left) = polls.checked_sub(1) else { return Poll::Ready(()) };
        polls = left;
        sender.send(context.waker().clone()).unwrap();
        Poll::Pending
    });
    let fiber = rig.spawn(|cx| {
        cx.wait_future(future);
        note(cx, "ready");
        cx.wait_for(Emitter::<()>::new());
    });
    (fiber, wakers)
}

#[test]
fn a_future_that_is_ready_costs_no_frame_and_may_borrow_locals() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let mut total = 1;
        cx.wait_future(async { total += ready(2).await });
        total
    });
    rig.step();
    assert_eq!((fiber.take(), rig.stats().resumed()), (Some(Ok(3)), 1));
}

#[test]
fn a_future_is_polled_only_when_woken_and_once_for_many_wakes() {
    let mut rig = Rig::new();
    let (_, wakers) = poll_me(&rig, 9);
    rig.steps(5);
    let [waker] = &wakers.try_iter().collect::<Vec<_>>()[..] else { panic!("one poll") };
    (0..3).for_each(|_| elsewhere(|| waker.wake_by_ref()));
    rig.steps(5);
    assert_eq!(wakers.try_iter().count(), 1);
}

#[test]
fn a_wake_from_a_fiber_resumes_the_waiter_in_the_same_run() {
    let mut rig = Rig::new();
    let (_, wakers) = poll_me(&rig, 1);
    rig.spawn(move |_| wakers.try_recv().unwrap().wake());
    rig.step();
    assert_eq!(rig.log(), "ready@1");
}

#[test]
fn a_future_that_wakes_itself_is_polled_once_a_frame() {
    let (mut rig, mut polls) = (Rig::new(), 0);
    let restless = poll_fn(move |context| {
        context.waker().wake_by_ref();
        polls += 1;
        if polls < 4 { Poll::Pending } else { Poll::Ready(()) }
    });
    let fiber = rig.spawn(|cx| (cx.wait_future(restless), cx.frame()));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(((), 4))));
}

#[test]
fn the_waker_of_a_finished_future_does_not_resume_a_later_wait() {
    let mut rig = Rig::new();
    let (_, wakers) = poll_me(&rig, 1);
    rig.step();
    let waker = wakers.try_recv().unwrap();
    waker.wake_by_ref();
    rig.step();
    waker.wake();
    rig.step();
    assert_eq!((rig.log(), rig.stats().resumed()), ("ready@2".into(), 0));
}

#[test]
fn a_waker_outlives_its_fiber_and_its_scheduler() {
    let mut rig = Rig::new();
    rig.expect_to_be_outlived();
    let (fiber, wakers) = poll_me(&rig, 1);
    rig.step();
    drop(rig);
    let waker = wakers.try_recv().unwrap();
    waker.wake_by_ref();
    elsewhere(|| waker.wake());
    assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn cancelling_the_fiber_drops_the_future() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let fiber = rig.spawn(|cx| cx.wait_future(async move { (probe, pending::<()>().await).1 }));
    rig.step();
    assert_eq!(rig.drops(), 0);
    fiber.cancel();
    rig.step();
    assert_eq!(rig.drops(), 1);
}

#[test]
fn a_borrowed_future_outlasts_a_timeout() {
    let (mut rig, (mut task, completer)) = (Rig::new(), Task::pending());
    let fiber =
        rig.spawn(move |cx| [0.5, 9.0].map(|s| cx.timeout(s, |cx| cx.wait_future(&mut task))));
    rig.steps(60);
    completer.complete(7);
    rig.step();
    assert_eq!(fiber.take(), Some(Ok([Err(Error::TimedOut), Ok(Ok(7))])));
}

#[test]
fn a_panic_in_a_future_continues_in_its_fiber() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| cx.catch(|cx| cx.wait_future(async { panic!("torn") })).map(|()| 0));
    assert_eq!(rig.result_of(fiber).unwrap_err().to_string(), "it panicked: torn");
}

#[test]
fn a_handle_wakes_its_executor_once_when_the_fiber_returns() {
    let (mut rig, executor) = (Rig::new(), Executor::new());
    let mut fiber = rig.spawn(|cx| (cx.wait_frames(2), cx.frame()).1);
    assert_eq!(
        [executor.poll(&mut fiber), executor.poll(&mut fiber)],
        [const { Poll::Pending }; 2]
    );
    rig.steps(2);
    assert_eq!(executor.wakes(), 0);
    rig.step();
    assert_eq!((executor.wakes(), executor.poll(&mut fiber)), (1, Poll::Ready(Ok(3))));
    assert_eq!(executor.poll(&mut fiber), Poll::Ready(Err(Error::Taken)));
}

#[test]
fn only_the_executor_that_polled_last_is_woken() {
    let (mut rig, executors) = (Rig::new(), [Executor::new(), Executor::new()]);
    let (mut fiber, (mut task, completer)) = (rig.spawn(|_| ()), Task::pending());
    for executor in &executors {
        assert!(executor.poll(&mut fiber).is_pending() && executor.poll(&mut task).is_pending());
    }
    completer.complete(());
    rig.step();
    assert_eq!(executors.map(|executor| executor.wakes()), [0, 2]);
}

#[test]
fn dropping_an_awaited_handle_frees_the_waker_and_lets_the_fiber_run() {
    let (mut rig, executor) = (Rig::new(), Executor::new());
    assert!(executor.poll(&mut rig.spawn(|cx| note(cx, "ran"))).is_pending());
    assert_eq!(Arc::strong_count(&executor), 1);
    rig.step();
    assert_eq!((rig.log(), executor.wakes()), ("ran@1".into(), 0));
}

#[test]
fn dropping_the_scheduler_wakes_whoever_awaits_a_handle() {
    let (scheduler, executor) = (Scheduler::<()>::new(), Executor::new());
    let mut fiber = scheduler.spawn(|_| ());
    assert!(executor.poll(&mut fiber).is_pending());
    drop(scheduler);
    assert_eq!(executor.wakes(), 1);
    assert_eq!(executor.poll(&mut fiber), Poll::Ready(Err(Error::Cancelled)));
}

#[test]
fn a_task_wakes_its_executor_when_its_completer_is_dropped() {
    let ((mut task, completer), executor) = (Task::<()>::pending(), Executor::new());
    assert!(executor.poll(&mut task).is_pending());
    elsewhere(|| drop(completer));
    assert_eq!(executor.wakes(), 1);
    assert_eq!(executor.poll(&mut task), Poll::Ready(Err(Error::Abandoned)));
}

#[test]
fn an_async_block_in_one_fiber_can_await_another() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let [slow, quick] = [3, 1].map(|n| cx.spawn(move |cx| (cx.wait_frames(n), n).1));
        (cx.wait_future(async { Ok::<_, Error>(slow.await? + quick.await?) }), cx.frame())
    });
    assert_eq!(rig.result_of(fiber), (Ok(4), 4));
}
