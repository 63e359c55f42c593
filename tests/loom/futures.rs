//! Wakers, in both directions.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use loom::sync::Mutex;
use sinew::Task;

use crate::model::{Game, check, outcomes, thread};

/// An executor that only counts its wake-ups.
#[derive(Default)]
struct Executor(AtomicUsize);

impl Wake for Executor {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[test]
fn a_wake_before_during_or_after_the_poll_is_not_lost() {
    check(|| {
        let (mut game, gate) = (Game::new(), Arc::new(Mutex::new((false, None::<Waker>))));
        let opener = gate.clone();
        let opened = poll_fn(move |context| {
            let (open, waker) = &mut *gate.lock().unwrap();
            *waker = Some(context.waker().clone());
            if *open { Poll::Ready(()) } else { Poll::Pending }
        });
        let waiter = game.spawn(|cx| cx.wait_future(opened));
        game.race([thread(move || {
            let (_, waker) = std::mem::replace(&mut *opener.lock().unwrap(), (true, None));
            waker.into_iter().for_each(Waker::wake);
        })]);
        assert_eq!(waiter.take(), Some(Ok(())));
    });
}

#[test]
fn a_fiber_that_waits_for_a_task_as_a_future_is_woken() {
    check(|| {
        let (mut game, (task, completer)) = (Game::new(), Task::pending());
        let waiter = game.spawn(|cx| cx.wait_future(task));
        game.race([thread(|| completer.complete(7))]);
        assert_eq!(waiter.take(), Some(Ok(Ok(7))));
    });
}

#[test]
fn a_task_that_changes_executors_is_ready_or_wakes_the_last() {
    let results = outcomes(|| {
        let (mut task, completer) = Task::pending();
        let mut poll = |executor: &Arc<Executor>| {
            Pin::new(&mut task).poll(&mut Context::from_waker(&executor.clone().into())).is_ready()
        };
        let executors = [Arc::default(), Arc::default()];
        assert!(!poll(&executors[0]));
        let worker = thread(|| completer.complete(()));
        let ready = poll(&executors[1]);
        worker.join().unwrap();
        (ready, executors.map(|executor| executor.0.load(Relaxed)))
    });
    assert_eq!(results, [(false, [0, 1]), (true, [1, 0])]);
}
