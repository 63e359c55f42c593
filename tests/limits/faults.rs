//! On Unix, every fault but a fiber's overflow reaches the earlier handler.

use std::ffi::{c_int, c_void};
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

use sinew::stacks;

use crate::overflow::{assert_names_culprit, in_fiber, recurse};
use crate::{KIB, child, use_stack};

/// In the first page, which no system maps.
const WILD: usize = 24;

fn wild_read() {
    // SAFETY: a volatile read outside all allocations may trap, and this one does.
    unsafe { ptr::without_provenance::<u8>(WILD).read_volatile() };
}

fn exit(code: c_int) -> ! {
    // SAFETY: `_exit` has no preconditions, and a handler may call it.
    unsafe { libc::_exit(code) }
}

/// Installs the game's handler, for both signals that a guard can raise.
fn install(handler: *const (), flags: c_int) {
    // SAFETY: zeroes are a valid `sigaction`, and each caller's flags suit the
    // signature of its handler.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as usize, flags);
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
        libc::sigaction(libc::SIGBUS, &action, ptr::null_mut());
    }
}

fn installed() -> usize {
    // SAFETY: zeroes are a valid `sigaction`, and this call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

extern "C" fn exit_with_address(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel's `siginfo_t` is valid.
    exit(unsafe { (*info).si_addr() }.addr() as c_int)
}

extern "C" fn exit_with_42(_: c_int) {
    exit(42)
}

#[test]
fn a_wild_read_in_a_fiber_is_a_plain_segfault() {
    let ending = child::run_this(|| in_fiber(wild_read));
    assert_eq!(ending.status.signal(), Some(libc::SIGSEGV));
    assert!(!ending.stderr.contains("sinew:"), "{ending:?}");
}

#[test]
fn with_no_earlier_handler_a_wild_read_is_a_plain_segfault() {
    let ending = child::run_this(|| {
        install(ptr::without_provenance(libc::SIG_DFL), 0);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn with_no_earlier_handler_a_raised_signal_ends_the_process() {
    let ending = child::run_this(|| {
        install(ptr::without_provenance(libc::SIG_DFL), 0);
        // SAFETY: `raise` has no preconditions.
        in_fiber(|| _ = unsafe { libc::raise(libc::SIGBUS) });
    });
    assert_eq!(ending.status.signal(), Some(libc::SIGBUS));
}

#[test]
fn the_earlier_handler_gets_the_address_of_a_wild_read() {
    let ending = child::run_this(|| {
        install(exit_with_address as _, libc::SA_SIGINFO);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.code(), Some(WILD as i32));
}

#[test]
fn an_earlier_handler_of_the_short_kind_is_called_too() {
    let ending = child::run_this(|| {
        install(exit_with_42 as _, 0);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.code(), Some(42));
}

/// A crash logger returns, and counts on the second fault to end the process.
#[test]
#[cfg(target_os = "linux")]
fn an_earlier_one_shot_handler_runs_once() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn log_and_return(_: c_int) {
        if CALLS.fetch_add(1, SeqCst) > 0 {
            exit(2);
        }
        eprintln!("logged");
    }
    let ending = child::run_this(|| {
        install(log_and_return as _, libc::SA_RESETHAND);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.signal(), Some(libc::SIGSEGV), "{ending:?}");
    assert!(ending.stderr.contains("logged"));
}

/// Sinew moves it to the signal stack, and the one that Rust gives is 8 KiB.
#[test]
fn the_earlier_handler_has_room_for_a_backtrace() {
    extern "C" fn deep_handler(_: c_int) {
        use_stack(40 * KIB);
        exit(42)
    }
    let ending = child::run_this(|| {
        install(deep_handler as _, 0);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.code(), Some(42), "{ending:?}");
}

#[test]
fn an_overflow_is_reported_after_the_earlier_handler_has_dealt_with_a_signal() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: c_int) {
        CALLS.fetch_add(1, SeqCst);
    }
    assert_names_culprit(child::run_this(|| {
        install(count as _, 0);
        // SAFETY: `raise` has no preconditions.
        in_fiber(|| _ = unsafe { libc::raise(libc::SIGSEGV) });
        assert_eq!(CALLS.load(SeqCst), 1);
        in_fiber(recurse);
    }));
}

#[test]
fn opting_out_first_installs_nothing() {
    let ending = child::run_this(|| {
        let before = installed();
        stacks::disable_overflow_report();
        in_fiber(|| ());
        assert_eq!(installed(), before);
    });
    ending.assert_succeeded();
}

#[test]
fn opting_out_later_gives_overflows_to_the_earlier_handler() {
    let ending = child::run_this(|| {
        install(exit_with_42 as _, libc::SA_ONSTACK);
        in_fiber(|| ());
        stacks::disable_overflow_report();
        in_fiber(recurse);
    });
    assert_eq!(ending.status.code(), Some(42));
}

/// `exit` runs thread-local destructors, and one of them owns the signal stack.
#[test]
fn a_handler_on_the_signal_stack_can_exit_the_process() {
    extern "C" fn exit_in_full(_: c_int) {
        std::process::exit(42)
    }
    let ending = child::run_this(|| {
        install(exit_in_full as _, libc::SA_ONSTACK);
        in_fiber(wild_read);
    });
    assert_eq!(ending.status.code(), Some(42), "{ending:?}");
}
