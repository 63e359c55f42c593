//! Sinew's own benchmarks, each beside a baseline where one fits.
//! `benches/peers` has the comparisons with other libraries.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::hint::black_box;

use corosensei::Coroutine;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use sinew::{Cx, Emitter, Fiber, Generator, Scheduler, StateMachine, Step};

const DT: f64 = 1.0 / 60.0;

type Script = fn(&mut Cx<u64>);

fn switch(c: &mut Criterion) {
    let mut group = c.benchmark_group("switch");
    let mut raw: Coroutine<(), u64, ()> =
        Coroutine::new(|y, ()| (0..u64::MAX).for_each(|n| y.suspend(n)));
    group.bench_function("corosensei", |b| b.iter(|| raw.resume(()).as_yield() == Some(1)));
    let mut fiber = Fiber::new(|y, ()| (0..u64::MAX).for_each(|n| y.yield_(n)));
    group.bench_function("fiber", |b| b.iter(|| matches!(fiber.run(()), Step::Yielded(1))));
    let mut generator = Generator::new(|y| (0..u64::MAX).for_each(|n| y.yield_(n)));
    group.bench_function("generator", |b| b.iter(|| generator.next() == Some(1)));
}

fn spawn(c: &mut Criterion) {
    let mut group = c.benchmark_group("spawn");
    group.bench_function("generator", |b| {
        b.iter(|| Generator::new(|y| y.yield_(black_box(1))).sum::<u64>());
    });
    group.throughput(Throughput::Elements(1_000));
    let scripts: [(&str, Script); 3] = [
        ("finish", |cx| *cx.world() += 1),
        ("race", |cx| _ = cx.race(|cx| cx.next_frame(), |cx| *cx.world() += 1)),
        ("timeout", |cx| _ = cx.timeout(1.0, |cx| *cx.world() += 1)),
    ];
    for (name, script) in scripts {
        let (mut scheduler, mut world) = (Scheduler::new(), 0);
        group.bench_function(name, |b| {
            b.iter(|| {
                (0..1_000).for_each(|_| drop(scheduler.spawn(script)));
                scheduler.tick(&mut world, DT);
            });
        });
    }
}

fn awake(cx: &mut Cx<u64>) {
    loop {
        *cx.world() += 1;
        cx.next_frame();
    }
}

fn stepping(cx: &mut Cx<u64>) {
    cx.each_frame(|count, _| {
        *count += 1;
        None
    })
}

fn sleeping(cx: &mut Cx<u64>) {
    loop {
        *cx.world() += 1;
        cx.wait_seconds(1.0 + (cx.peek() % 120) as f64 * DT);
    }
}

fn machine(cx: &mut Cx<u64>) {
    let mut machine = StateMachine::<u64, _>::new(());
    machine.state(()).update(|visit| *visit.world() += 1);
    machine.run(cx);
}

fn tick(c: &mut Criterion) {
    let mut group = c.benchmark_group("tick");
    let scripts: [(&str, Script); 4] =
        [("awake", awake), ("each_frame", stepping), ("sleeping", sleeping), ("machine", machine)];
    for (name, script) in scripts {
        for fibers in [1_000, 10_000] {
            let (mut scheduler, mut world) = (Scheduler::new(), 0);
            (0..fibers).for_each(|_| drop(scheduler.spawn(script)));
            group.throughput(Throughput::Elements(fibers));
            group.bench_function(BenchmarkId::new(name, fibers), |b| {
                b.iter(|| scheduler.tick(&mut world, DT));
            });
        }
    }
}

fn emitter(c: &mut Criterion) {
    let (mut scheduler, event) = (Scheduler::new(), Emitter::new());
    for event in std::iter::repeat_n(event.clone(), 1_000) {
        scheduler.spawn(move |cx| (0..u64::MAX).for_each(|_| cx.wait_for(&event)));
    }
    let mut group = c.benchmark_group("emitter");
    group.throughput(Throughput::Elements(1_000)).bench_function("wake", |b| {
        b.iter(|| {
            event.fire(());
            scheduler.tick(&mut (), DT);
        });
    });
}

criterion_group!(benches, switch, spawn, tick, emitter);
criterion_main!(benches);
