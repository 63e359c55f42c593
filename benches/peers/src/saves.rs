//! Saving and loading scripts.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use sinew::save::{Save, Script};
use sinew::{Cx, Emitter};

use crate::harness::{Contest, Plain, Work, print_row};
use crate::patrol;
use crate::world::{Fibers, World};

const SCRIPTS: usize = 10_000;

fn errand(s: &mut Script<World>, id: usize) {
    let fee = s.act("haggle", |world| world.positions[id] + 50);
    s.act("take parcel", |world| world.positions[id] += 1);
    s.wait_seconds(600.0);
    s.act("pay", |world| world.positions[id] += fee);
}

fn laps(s: &mut Script<World>, id: usize) {
    s.forever("laps", |s| {
        s.act("count", |world| world.positions[id] += 1);
        s.next_frame();
    });
}

/// That many runs of `script`, after that many frames.
fn playing(script: fn(&mut Script<World>, usize), scripts: usize, frames: usize) -> Fibers {
    let mut fibers = Fibers::empty(scripts);
    fibers.scheduler.register_script("script", script);
    (0..scripts).for_each(|id| _ = fibers.scheduler.start_script("script", id).unwrap());
    (0..frames).for_each(|_| fibers.step());
    fibers
}

/// Loads its own save, into a scheduler that has no scripts and a pool that has their stacks.
struct Loading(Fibers, Save);

impl Loading {
    fn of(fibers: Fibers) -> Self {
        let save = fibers.scheduler.save_scripts().unwrap();
        Self(fibers, save)
    }

    fn bytes(&self) -> usize {
        postcard::to_allocvec(&self.1).unwrap().len()
    }
}

impl Work for Loading {
    fn prepare(&mut self) {
        self.0.scheduler.shutdown(&mut self.0.world);
    }

    fn step(&mut self) {
        self.0.scheduler.load_scripts(&mut self.0.world, &self.1).unwrap();
    }

    fn checksum(&self) -> u64 {
        self.0.scheduler.len() as u64
    }
}

fn waits() {
    fn script(s: &mut Script<World>, _: usize) {
        loop {
            s.next_frame();
        }
    }
    fn fiber(cx: &mut Cx<World>, _: usize) {
        loop {
            cx.next_frame();
        }
    }
    Contest::new("a script's wait for a frame, of 10,000", SCRIPTS, playing(script, SCRIPTS, 0))
        .against("a fiber's", Some(2.0), Fibers::new(SCRIPTS, fiber))
        .run(50);

    fn counting_fiber(cx: &mut Cx<World>, id: usize) {
        loop {
            cx.world().positions[id] += 1;
            cx.next_frame();
        }
    }
    Contest::new("a lap of a script, with an act and a wait", SCRIPTS, playing(laps, SCRIPTS, 0))
        .against("a fiber's", None, Fibers::new(SCRIPTS, counting_fiber))
        .run(50);

    fn sleeping_script(s: &mut Script<World>, _: usize) {
        loop {
            s.wait_frames(2);
        }
    }
    fn sleeping_fiber(cx: &mut Cx<World>, _: usize) {
        loop {
            cx.wait_frames(2);
        }
    }
    let two_frames =
        |fibers| Plain(fibers, |it: &mut Fibers| (0..2).for_each(|_| it.step()), Work::checksum);
    Contest::new(
        "a script's wait on a timer, of 10,000",
        SCRIPTS,
        two_frames(playing(sleeping_script, SCRIPTS, 0)),
    )
    .against("a fiber's", Some(2.0), two_frames(Fibers::new(SCRIPTS, sleeping_fiber)))
    .run(25);
}

pub fn run() {
    let population = |fibers: &Fibers| fibers.scheduler.len() as u64;
    let frame = || Plain(Fibers::new(SCRIPTS, patrol::fiber), Fibers::step, population);
    let save = |fibers: &mut Fibers| drop(std::hint::black_box(fibers.scheduler.save_scripts()));
    Contest::new("saving 10,000 scripts", 1, Plain(playing(errand, SCRIPTS, 9), save, population))
        .against("a frame of 10,000 patrols", Some(50.0), frame())
        .run(9);
    Contest::new("loading 10,000 scripts", 1, Loading::of(playing(errand, SCRIPTS, 9)))
        .against("a frame of 10,000 patrols", Some(50.0), frame())
        .run(9);
    waits();

    let [old, young] = [1_000_000, 10].map(|frames| Loading::of(playing(laps, 1, frames)));
    let (title, sizes) = ("a save after a million laps", [&old, &young].map(Loading::bytes));
    let [ours, theirs] = sizes.map(|bytes| format!("{bytes} B"));
    print_row(title, &ours, "after ten", &theirs, sizes[0] as f64 / sizes[1] as f64, Some(1.0));
    Contest::new("loading it", 1, old).against("after ten", Some(1.1), young).run(200);
}

const CHILD: &str = "SINEW_PEERS_LOAD";
const MOST_SCRIPTS: usize = 100_000;

/// With `MOST_SCRIPTS` of these, a save is at its limits of scripts, groups, parts and bytes.
fn hoarder(s: &mut Script<World>, _: usize) {
    s.act("hoard", |_| "x".repeat(185));
    s.section("a", |s| {
        s.section("b", |s| {
            s.act("c", |_| ());
            s.act("d", |_| ());
            s.act("f", |_| ());
            s.act("g", |_| ());
            let _inbox = s.inbox("e", |_| &*NEVER_FIRED);
            s.next_frame();
            s.wait_seconds(600.0);
        });
    });
}

static NEVER_FIRED: LazyLock<Emitter> = LazyLock::new(Emitter::new);

/// If this process was started to load the save on its input, does so, and prints its peak memory.
pub fn serve_as_child() -> bool {
    if std::env::var(CHILD).is_err() {
        return false;
    }
    let mut file = Vec::new();
    std::io::stdin().read_to_end(&mut file).unwrap();
    let mut fibers = playing(hoarder, 0, 0);
    let save: Save = postcard::from_bytes(&file).unwrap();
    fibers.scheduler.load_scripts(&mut fibers.world, &save).unwrap();
    let status = std::fs::read_to_string("/proc/self/status").expect("this section needs Linux");
    let counted = |line: &&str| line.starts_with("VmHWM:") || line.starts_with("VmPTE:");
    let kib = |line: &str| line.split_whitespace().nth(1)?.parse::<f64>().ok();
    print!("{}", status.lines().filter(counted).filter_map(kib).sum::<f64>());
    std::mem::forget(fibers);
    true
}

/// Resident pages and page tables, in a process of its own.
pub fn run_largest() {
    let mut fibers = playing(hoarder, 0, 0);
    for id in 0..MOST_SCRIPTS {
        let group = fibers.scheduler.root().child("");
        group.set_time_scale(0.5);
        fibers.scheduler.start_script_with(&group, "script", id).unwrap();
    }
    (0..2).for_each(|_| fibers.step());
    let file = postcard::to_allocvec(&fibers.scheduler.save_scripts().unwrap()).unwrap();
    drop(fibers);

    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(CHILD, "").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&file).unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let gigabytes = String::from_utf8_lossy(&output).parse::<f64>().unwrap() * 1024.0 / 1e9;
    let title = format!("memory to load the largest save, of {} MiB", file.len().div_ceil(1 << 20));
    print_row(
        &title,
        &format!("{gigabytes:.2} GB"),
        "the target",
        "2 GB",
        gigabytes / 2.0,
        Some(1.0),
    );
}
