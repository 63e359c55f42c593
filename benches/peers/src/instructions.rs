//! Instructions for each operation, by callgrind. They are steady where timings are not.
//!
//! Each work runs in a process of its own, for some steps and for twice as many. The
//! difference leaves the setting up out.

use std::process::Command;

use sinew::{Cx, Emitter};

use crate::bare::Bare;
use crate::harness::{Plain, Work, print_row};
use crate::polled::Polled;
use crate::world::{Fibers, World};
use crate::{arms, lifecycle, patrol, sleep, stackless, steps};

const CHILD: &str = "SINEW_PEERS_REPEAT";
const ENTITIES: usize = 1_000;
const STEPS: usize = 256;

type Make = fn() -> Box<dyn Work>;

/// A title, Sinew's work, and a peer's.
const ROWS: &[(&str, Make, &str, Make)] = &[
    (
        "a turn",
        || Box::new(Fibers::new(ENTITIES, patrol::fiber)),
        "the bare loop",
        || Box::new(Bare::new(ENTITIES, patrol::bare)),
    ),
    (
        "a turn, with a history",
        || Box::new(with_history(Fibers::new(ENTITIES, patrol::fiber))),
        "without",
        || Box::new(Fibers::new(ENTITIES, patrol::fiber)),
    ),
    (
        "a turn that waits at another line each time, with a history",
        || Box::new(with_history(Fibers::new(ENTITIES, sway))),
        "without",
        || Box::new(Fibers::new(ENTITIES, sway)),
    ),
    (
        "a turn in an arm, four races deep",
        || Box::new(arms::guards(ENTITIES, 4)),
        "a plain turn",
        || Box::new(Fibers::new(ENTITIES, patrol::fiber)),
    ),
    (
        "a wake-up by an emitter",
        || Box::new(listeners()),
        "a plain turn",
        || Box::new(Fibers::new(ENTITIES, patrol::fiber)),
    ),
    (
        "`each_frame`",
        || Box::new(Fibers::new(ENTITIES, steps::walk_fiber)),
        "polled futures",
        || Box::new(Polled::new(ENTITIES, patrol::task)),
    ),
    (
        "a turn with no stack",
        || Box::new(stackless::bullets(ENTITIES)),
        "a minimal polled future",
        || Box::new(Polled::new(ENTITIES, stackless::minimal_future)),
    ),
    (
        "a member of a crowd",
        || Box::new(stackless::crowd(ENTITIES)),
        "a minimal polled future",
        || Box::new(Polled::new(ENTITIES, stackless::minimal_future)),
    ),
    (
        "a sleeper's frame",
        || Box::new(sleep::settled(Fibers::new(ENTITIES, sleep::fiber))),
        "state machines",
        || Box::new(sleep::settled(sleep::machines(ENTITIES))),
    ),
    (
        "spawn and finish",
        || Box::new(lifecycle::spawning_fibers()),
        "async-executor",
        || Box::new(lifecycle::spawning_tasks()),
    ),
];

fn with_history(fibers: Fibers) -> Fibers {
    fibers.scheduler.keep_history(10 * ENTITIES);
    fibers
}

/// The cheapest turn that adds to a history.
fn sway(cx: &mut Cx<World>, id: usize) {
    loop {
        cx.world().positions[id] += 1;
        cx.next_frame();
        cx.world().positions[id] -= 1;
        cx.next_frame();
    }
}

/// Fibers that all hear one emitter, which fires in every frame.
fn listeners() -> impl Work {
    let fibers = Fibers::empty(ENTITIES);
    let bell = Emitter::new();
    for id in 0..ENTITIES {
        let bell = bell.clone();
        fibers.scheduler.spawn(move |cx| {
            loop {
                cx.wait_for(&bell);
                cx.world().positions[id] += 1;
            }
        });
    }
    let step = move |fibers: &mut Fibers| {
        bell.fire(());
        fibers.step();
    };
    Plain(fibers, step, Work::checksum)
}

/// If this process was started to repeat some work, does so.
pub fn serve_as_child() -> bool {
    let Ok(order) = std::env::var(CHILD) else { return false };
    let numbers: Vec<usize> = order.split(' ').map(|number| number.parse().unwrap()).collect();
    let (_, ours, _, theirs) = ROWS[numbers[0]];
    let mut work = [ours, theirs][numbers[1]]();
    (0..numbers[2]).for_each(|_| work.step());
    std::mem::forget(work);
    true
}

/// The instructions of this program, run with `variable` set to `order`.
pub fn count(variable: &str, order: String) -> f64 {
    let child = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=/dev/null"])
        .arg(std::env::current_exe().unwrap())
        .env(variable, order)
        .output()
        .expect("this section needs valgrind");
    let report = String::from_utf8_lossy(&child.stderr);
    let total = report.lines().find_map(|line| line.split_once("Collected : ")?.1.parse().ok());
    total.expect(&report)
}

pub fn run() {
    for (row, (title, _, peer, _)) in ROWS.iter().enumerate() {
        let count = |side, steps| count(CHILD, format!("{row} {side} {steps}"));
        let each = |side| count(side, 2 * STEPS) - count(side, STEPS);
        let [ours, theirs] = [0, 1].map(|side| each(side) / (STEPS * ENTITIES) as f64);
        let (title, ratio) = (format!("instructions: {title}"), ours / theirs);
        print_row(&title, &format!("{ours:.0}"), peer, &format!("{theirs:.0}"), ratio, None);
    }
}
