//! Memory for each suspended patrol: resident pages other than code, plus page tables, on Linux.
//! Each entrant gets a process of its own, so none reuses another's freed pages.

use std::process::Command;

use crate::executor::Tasks;
use crate::harness::{Work, print_row};
use crate::patrol;
use crate::polled::Polled;
use crate::world::Fibers;

const GUARDS: usize = 100_000;
const CHILD: &str = "SINEW_PEERS_WEIGH";
const TARGET_KIB: f64 = 7.5;

fn kib_in_use() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this section needs Linux");
    let counted = |line: &&str| line.starts_with("RssAnon:") || line.starts_with("VmPTE:");
    let kib = |line: &str| line.split_whitespace().nth(1)?.parse::<f64>().ok();
    status.lines().filter(counted).filter_map(kib).sum()
}

/// If this process was started to weigh an entrant, does so.
pub fn serve_as_child() -> bool {
    let Ok(entrant) = std::env::var(CHILD) else { return false };
    let before = kib_in_use();
    let mut work: Box<dyn Work> = match entrant.as_str() {
        "Sinew" => Box::new(Fibers::new(GUARDS, patrol::fiber)),
        "Sinew asleep" => Box::new(Fibers::new(GUARDS, crate::sleep::fiber)),
        "no stack" => Box::new(crate::stackless::bullets(GUARDS)),
        "crowd" => Box::new(crate::stackless::crowd(GUARDS)),
        "polled futures" => Box::new(Polled::new(GUARDS, patrol::task)),
        "async-executor" => Box::new(Tasks::new(GUARDS, patrol::task)),
        "LuaJIT" => Box::new(patrol::Coroutines::new(GUARDS)),
        _ => Box::new(patrol::machines(GUARDS)),
    };
    (0..3).for_each(|_| work.step());
    print!("{}", (kib_in_use() - before) / GUARDS as f64);
    std::mem::forget(work);
    true
}

fn weigh(entrant: &str) -> f64 {
    let child =
        Command::new(std::env::current_exe().unwrap()).env(CHILD, entrant).output().unwrap();
    let complaint = String::from_utf8_lossy(&child.stderr);
    String::from_utf8_lossy(&child.stdout).parse().expect(&complaint)
}

pub fn run() {
    let row = |title, ours: f64, peer, theirs: f64, target| {
        let kib = |kib: f64| format!("{kib:.2} KiB");
        print_row(title, &kib(ours), peer, &kib(theirs), ours / theirs, target);
    };
    let (title, ours) = ("memory for a patrol, of 100,000", weigh("Sinew"));
    row(title, ours, "the target", TARGET_KIB, Some(1.0));
    for peer in ["polled futures", "async-executor", "LuaJIT", "state machines"] {
        row(title, ours, peer, weigh(peer), None);
    }
    let asleep = weigh("Sinew asleep");
    row("memory for a sleeper, of 100,000", asleep, "the target", TARGET_KIB, Some(1.0));
    let (title, bytes) = ("memory with no stack, of 100,000", weigh("no stack") * 1024.0);
    print_row(title, &format!("{bytes:.0} B"), "the target", "320 B", bytes / 320.0, Some(1.0));
    // The world has a position for each.
    let others = crate::stackless::closure_size() + size_of::<i32>();
    let bytes = weigh("crowd") * 1024.0 - others as f64;
    let title = "memory for a member of a crowd, beyond its closure";
    print_row(title, &format!("{bytes:.0} B"), "the target", "16 B", bytes / 16.0, Some(1.0));
}
