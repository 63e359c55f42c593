//! Async both ways, against tokio, a loopback socket and async-channel.

use std::thread;

use sinew::{Error, Phase, Task};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::{LocalSet, yield_now};

use crate::fixture::elsewhere;
use crate::rig::{Rig, note};

fn runtime() -> Runtime {
    Builder::new_multi_thread().worker_threads(1).thread_name("tokio").build().unwrap()
}

#[test]
fn a_fiber_waits_for_a_join_handle_and_resumes_on_its_own_thread_and_phase() {
    let (mut rig, tokio, (go_on, gate)) = (Rig::new(), runtime(), oneshot::channel());
    let job = tokio.spawn(async { gate.await.unwrap() });
    let fiber = rig.spawn_with(Phase::Late, |cx| {
        (cx.wait_future(job).unwrap(), thread::current().id(), cx.phase())
    });
    rig.step();
    go_on.send(7).unwrap();
    assert_eq!(rig.result_of(fiber), (7, thread::current().id(), Phase::Late));
}

#[test]
fn a_runtime_that_shuts_down_wakes_the_fiber_that_waits_for_it() {
    let (mut rig, tokio) = (Rig::new(), runtime());
    let job = tokio.spawn(std::future::pending::<()>());
    let fiber = rig.spawn(|cx| cx.wait_future(job).unwrap_err().is_cancelled());
    rig.step();
    drop(tokio);
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(true)));
}

#[test]
fn a_fiber_talks_to_a_loopback_server() -> std::io::Result<()> {
    let tokio = Builder::new_multi_thread().worker_threads(1).enable_io().build()?;
    let listener = tokio.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let mut client = tokio.block_on(TcpStream::connect(listener.local_addr()?))?;
    let mut rig = Rig::new();
    let fiber = rig.spawn(move |cx| {
        cx.wait_future(client.write_u32(21))?;
        cx.wait_future(client.read_u32())
    });
    // The server starts late, so that the read has to wait.
    rig.steps(3);
    tokio.spawn(async move {
        let (mut socket, _) = listener.accept().await?;
        let number = socket.read_u32().await?;
        socket.write_u32(2 * number).await
    });
    assert_eq!(rig.result_of(fiber)?, 42);
    Ok(())
}

#[test]
fn tokio_can_be_the_workers() {
    let (mut rig, tokio) = (Rig::new(), runtime());
    rig.set_workers(move |job| drop(tokio.spawn_blocking(job)));
    let fiber = rig.spawn(|cx| cx.wait_for(cx.background(thread::current)));
    assert_eq!(rig.result_of(fiber).unwrap().name(), Some("tokio"));
}

#[test]
fn a_tokio_task_awaits_a_value_from_a_fiber() {
    let (mut rig, tokio, (task, completer)) = (Rig::new(), runtime(), Task::pending());
    let (polled, has_polled) = oneshot::channel();
    let job = tokio.spawn(async {
        // With one worker, this runs once the task below has been polled.
        tokio::spawn(async { polled.send(()) });
        task.await
    });
    has_polled.blocking_recv().unwrap();
    rig.spawn(|cx| completer.complete(cx.frame()));
    rig.step();
    assert_eq!(tokio.block_on(job).unwrap(), Ok(1));
}

#[test]
fn async_code_awaits_a_handle_while_another_task_ticks() {
    let (mut rig, local) = (Rig::new(), LocalSet::new());
    let returns = rig.spawn(|cx| (cx.wait_frames(3), cx.frame()).1);
    let exits = rig.spawn(|cx| -> u64 { cx.exit() });
    local.spawn_local(async move {
        while !rig.is_empty() {
            yield_now().await;
            rig.step();
        }
    });
    let results = local.block_on(&runtime(), async { [returns.await, exits.await] });
    assert_eq!(results, [Ok(4), Err(Error::Cancelled)]);
}

#[test]
fn a_fiber_reads_an_async_channel_until_it_closes() {
    let (mut rig, (sender, receiver)) = (Rig::new(), async_channel::unbounded());
    rig.spawn(move |cx| {
        while let Ok(number) = cx.wait_future(receiver.recv()) {
            note(cx, number);
        }
        note(cx, "closed");
    });
    rig.step();
    elsewhere(|| (1..=2).for_each(|number| sender.send_blocking(number).unwrap()));
    rig.steps(2);
    elsewhere(|| drop(sender));
    rig.step();
    assert_eq!(rig.log(), "1@2 2@2 closed@4");
}

#[test]
fn a_full_channel_holds_the_fiber_back_until_async_code_reads() {
    let (mut rig, tokio, (sender, receiver)) = (Rig::new(), runtime(), async_channel::bounded(1));
    rig.spawn(move |cx| {
        for number in 1..=2 {
            cx.wait_future(sender.send(number)).unwrap();
            note(cx, number);
        }
    });
    rig.steps(3);
    assert_eq!(tokio.block_on(receiver.recv()), Ok(1));
    rig.step();
    assert_eq!(rig.log(), "1@1 2@4");
}

#[test]
fn a_message_meant_for_a_cancelled_reader_goes_to_the_next() {
    let (mut rig, (sender, receiver)) = (Rig::new(), async_channel::unbounded());
    let [first, second] = [receiver.clone(), receiver]
        .map(|receiver| rig.spawn(move |cx| cx.wait_future(receiver.recv())));
    rig.step();
    sender.send_blocking(7).unwrap();
    first.cancel();
    rig.step();
    assert_eq!(second.take(), Some(Ok(Ok(7))));
}
