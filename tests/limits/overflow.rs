//! A fiber that overflows its stack is named, and the process aborts.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::thread;

use sinew::{Fiber, Generator, Options, Yielder, stacks};

use crate::child::{self, Ending};
use crate::rig::{DEFAULT_STACK, OnDrop, Rig};
use crate::{KIB, MIB, use_stack};

pub fn recurse() {
    use_stack(usize::MAX);
}

/// One frame, which would reach over the guard and into a neighbour's stack.
#[inline(never)]
fn leap() {
    let mut frame = MaybeUninit::<[u8; DEFAULT_STACK * 3 / 2]>::uninit();
    black_box(&mut frame);
}

/// Runs `code` in a fiber named `culprit`, between two neighbours.
pub fn in_fiber(code: fn()) {
    let mut rig = Rig::new();
    rig.spawn_with("below", |cx| cx.next_frame());
    rig.spawn_with("culprit", move |_| code());
    rig.spawn_with("above", |cx| cx.next_frame());
    rig.step();
}

#[track_caller]
pub fn assert_names_culprit(ending: Ending) {
    let kib = DEFAULT_STACK / KIB;
    ending.assert_aborted_saying(&format!(
        "The stack of {kib} KiB was too small for fiber `culprit`"
    ));
}

#[test]
fn the_report_gives_the_name_site_size_and_remedy() {
    let line = line!() + 3;
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with(Options::new().name("miner").stack_size(100 * KIB), |_| recurse());
        rig.step();
    });
    ending.assert_aborted_saying(&format!(
        "sinew: stack overflow. Raise the size with `stack_size` on `Options` or \
         `Fiber::builder()`, or move large locals to the heap.\n\
         The stack of 128 KiB was too small for fiber `miner` (spawned at {}:{line}:13)\n",
        file!()
    ));
}

#[test]
fn deep_recursion_is_reported() {
    assert_names_culprit(child::run_this(|| in_fiber(recurse)));
}

#[test]
fn one_huge_frame_is_reported() {
    assert_names_culprit(child::run_this(|| in_fiber(leap)));
}

#[test]
fn deep_recursion_is_reported_with_mprotect() {
    assert_names_culprit(child::run_this(|| {
        stacks::force_mprotect();
        in_fiber(recurse);
    }));
}

#[test]
fn one_huge_frame_is_reported_with_mprotect() {
    assert_names_culprit(child::run_this(|| {
        stacks::force_mprotect();
        in_fiber(leap);
    }));
}

#[test]
fn an_overflow_on_a_second_thread_is_reported() {
    assert_names_culprit(child::run_this(|| {
        in_fiber(|| ());
        thread::spawn(|| in_fiber(recurse)).join().unwrap();
    }));
}

#[test]
fn a_reused_stack_is_guarded_and_names_its_present_fiber() {
    assert_names_culprit(child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("earlier", |_| use_stack(DEFAULT_STACK / 32 * 25));
        rig.step();
        rig.spawn_with("culprit", |_| recurse());
        rig.step();
    }));
}

#[test]
fn a_stack_that_went_back_to_the_system_is_guarded_when_made_again() {
    assert_names_culprit(child::run_this(|| {
        let _keeps_the_mapping = Generator::<()>::new(|_| ());
        in_fiber(|| use_stack(DEFAULT_STACK / 32 * 25));
        stacks::trim();
        in_fiber(recurse);
    }));
}

/// Neighbours go back to the system in one call, which passes over the guards between them.
fn overflow_between_neighbours_that_went_back() {
    let _keeps_the_mapping = Generator::<()>::new(|_| ());
    let row = |middle: fn()| {
        let mut rig = Rig::new();
        for name in ["first", "below", "culprit", "above", "last"] {
            rig.spawn_with(name, move |cx| {
                use_stack(DEFAULT_STACK / 2);
                cx.next_frame();
                if name == "culprit" {
                    middle();
                }
            });
        }
        rig.run_out();
    };
    row(|| ());
    stacks::trim();
    row(|| use_stack(DEFAULT_STACK / 2 * 3));
}

#[test]
fn stacks_that_went_back_together_are_guarded_when_made_again() {
    assert_names_culprit(child::run_this(overflow_between_neighbours_that_went_back));
}

#[test]
fn stacks_that_went_back_together_are_guarded_with_mprotect() {
    assert_names_culprit(child::run_this(|| {
        stacks::force_mprotect();
        overflow_between_neighbours_that_went_back();
    }));
}

#[test]
fn the_innermost_fiber_is_the_one_named() {
    let ending = child::run_this(|| {
        in_fiber(|| {
            let inner = Fiber::builder().name("inner").stack_size(MIB);
            inner.build(|_: &mut Yielder<(), ()>, ()| recurse()).run(());
        });
    });
    ending.assert_aborted_saying("The stack of 1024 KiB was too small for fiber `inner`");
}

#[test]
fn an_overflow_during_an_unwind_is_reported() {
    assert_names_culprit(child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("culprit", |cx| {
            let _deep = OnDrop(recurse);
            cx.exit()
        });
        rig.step();
    }));
}

/// Making a stack is the deepest call at each level, so that is what overflows.
#[test]
fn an_overflow_while_making_a_stack_is_reported() {
    fn nest(levels: usize) {
        let generator = Generator::<()>::new(|_| ());
        if levels > 0 {
            nest(levels - 1);
        }
        black_box(&generator);
    }
    assert_names_culprit(child::run_this(|| in_fiber(|| nest(usize::MAX))));
}

#[test]
fn an_overflow_while_printing_is_reported() {
    struct Bottomless;
    impl std::fmt::Display for Bottomless {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(".")?;
            Self.fmt(f).and(black_box(Ok(())))
        }
    }
    assert_names_culprit(child::run_this(|| in_fiber(|| eprintln!("{Bottomless}"))));
}

#[test]
fn a_very_long_name_is_printed_whole() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("é".repeat(5000), |_| recurse());
        rig.step();
    });
    ending.assert_aborted_saying(&format!("fiber `{}` (spawned at", "é".repeat(5000)));
}

/// Wine leaves a thread too little stack for that report, with or without Sinew.
#[test]
#[cfg(unix)]
fn an_overflow_of_the_thread_itself_gets_rusts_report() {
    let ending = child::run_this(|| {
        in_fiber(|| ());
        recurse();
    });
    assert!(ending.stderr.contains("has overflowed its stack"), "{ending:?}");
    assert!(!ending.stderr.contains("sinew:"), "{ending:?}");
}

#[track_caller]
fn assert_crashed_unreported(ending: Ending) {
    #[cfg(unix)]
    {
        let signal = std::os::unix::process::ExitStatusExt::signal(&ending.status);
        assert!(matches!(signal, Some(libc::SIGSEGV | libc::SIGBUS)), "{ending:?}");
    }
    #[cfg(windows)]
    {
        const STATUS_STACK_OVERFLOW: u32 = 0xC000_00FD;
        assert_eq!(ending.status.code(), Some(STATUS_STACK_OVERFLOW.cast_signed()), "{ending:?}");
    }
    assert!(!ending.stderr.contains("sinew:"), "{ending:?}");
}

#[test]
fn opting_out_before_the_first_fiber_leaves_a_plain_crash() {
    assert_crashed_unreported(child::run_this(|| {
        stacks::disable_overflow_report();
        in_fiber(recurse);
    }));
}

#[test]
fn opting_out_later_leaves_a_plain_crash() {
    assert_crashed_unreported(child::run_this(|| {
        in_fiber(|| ());
        stacks::disable_overflow_report();
        in_fiber(recurse);
    }));
}

/// An engine written in C starts its threads with no room for a handler.
#[test]
#[cfg(not(target_family = "wasm"))]
fn an_overflow_is_reported_on_a_thread_that_rust_did_not_start() {
    use std::ffi::c_void;
    use std::ptr;

    #[cfg(unix)]
    fn run_on_foreign_thread() {
        extern "C" fn start(_: *mut c_void) -> *mut c_void {
            in_fiber(recurse);
            ptr::null_mut()
        }
        // SAFETY: `pthread_create` fills in `thread`, which is joined once.
        unsafe {
            let mut thread = std::mem::zeroed();
            libc::pthread_create(&mut thread, ptr::null(), start, ptr::null_mut());
            libc::pthread_join(thread, ptr::null_mut());
        }
    }

    #[cfg(windows)]
    fn run_on_foreign_thread() {
        unsafe extern "C" {
            fn _beginthread(start: extern "C" fn(*mut c_void), size: u32, _: *mut c_void) -> usize;
        }
        extern "C" fn start(_: *mut c_void) {
            in_fiber(recurse);
        }
        // SAFETY: `start` has the right signature, and ignores its argument.
        unsafe { _beginthread(start, 0, ptr::null_mut()) };
        // The abort ends this wait. Without one, the child exits and the test fails.
        thread::park_timeout(std::time::Duration::from_secs(60));
    }

    assert_names_culprit(child::run_this(run_on_foreign_thread));
}

/// The harness keeps the main thread for itself, so the child overflows in a
/// constructor, before the harness starts.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod main_thread {
    use super::*;

    const TEST: &str = "overflow::main_thread::an_overflow_is_reported";

    #[used]
    #[unsafe(link_section = ".init_array")]
    static BEFORE_MAIN: extern "C" fn() = overflow_if_child;

    extern "C" fn overflow_if_child() {
        if std::env::var_os("SINEW_TEST_CHILD").is_some() && std::env::args().any(|a| a == TEST) {
            // The parent looks for this line from the harness.
            println!("running 1 test");
            in_fiber(recurse);
        }
    }

    #[test]
    fn an_overflow_is_reported() {
        assert_names_culprit(child::run(TEST, || ()));
    }
}

#[test]
fn the_report_gives_the_name_that_the_fiber_has_set_since() {
    assert_names_culprit(child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("old name", |cx| {
            cx.set_name("culprit");
            recurse();
        });
        rig.step();
    }));
}

#[test]
fn the_report_cuts_a_huge_name_short() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("é".repeat(MIB), |_| recurse());
        rig.step();
    });
    ending.assert_aborted_saying("too small for fiber `éééé");
    assert!(ending.stderr.len() < 32 * KIB, "it is {} bytes", ending.stderr.len());
}
