//! Runs the programs that `generate.rs` wrote, and prints a digest for each scene of each.
//!
//! `.ci/web programs` compares what each build prints.

mod parts;

use parts::{Counts, mix};
use sinew::{Cx, Scheduler};

/// A way into a program. It takes a number, and gives one.
type Entry = fn(&mut Cx<()>, u64) -> u64;

#[allow(warnings, clippy::all, reason = "it is random")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

const SCENES: u64 = 200;
const FIBERS_IN_A_SCENE: u64 = 8;
/// Some fibers are still waiting by then, and the shutdown unwinds them.
const FRAMES: u32 = 60;

fn main() {
    for &(seed, entries) in generated::PROGRAMS {
        for scene in 0..SCENES {
            let digest = play(entries, scene);
            print(&format!("seed {seed}, scene {scene}: {digest:016x}"));
        }
    }
    let Counts { waits, throws, drops } = parts::counts();
    assert!(waits.min(throws).min(drops) > SCENES, "the programs do too little");
    print(&format!("{waits} waits, {throws} throws and {drops} drops"));
}

fn play(entries: &'static [Entry], scene: u64) -> u64 {
    parts::begin_scene();
    let mut scheduler = Scheduler::new();
    for fiber in 0..FIBERS_IN_A_SCENE {
        let input = mix(scene + 1, fiber);
        let entry = entries[((input >> 9) % entries.len() as u64) as usize];
        scheduler.spawn(move |cx| {
            let outcome = cx.catch(|cx| entry(cx, input));
            parts::log(outcome.unwrap_or(7));
        });
    }
    for _ in 0..FRAMES {
        scheduler.tick(&mut (), 1.0 / 60.0);
    }
    scheduler.shutdown(&mut ());
    parts::digest()
}

#[cfg(not(target_family = "wasm"))]
fn print(line: &str) {
    eprintln!("{line}");
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
fn print(line: &str) {
    #[link(wasm_import_module = "env")]
    unsafe extern "C" {
        fn console_error(text: *const std::ffi::c_char);
    }
    let text = std::ffi::CString::new(line).unwrap();
    // SAFETY: the text ends with a zero, and the page only reads it.
    unsafe { console_error(text.as_ptr()) }
}
