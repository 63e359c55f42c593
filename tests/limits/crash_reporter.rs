//! On Windows, a crash inside a fiber reaches the game's crash reporter.

use std::ffi::c_void;

use sinew::Generator;

use crate::child;
use crate::rig::Rig;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn SetUnhandledExceptionFilter(filter: extern "system" fn(*const c_void) -> i32) -> usize;
}

const EXECUTE_HANDLER: i32 = 1;
const ACCESS_VIOLATION: u32 = 0xC000_0005;

fn wild_read() {
    // SAFETY: a volatile read outside all allocations may trap, and this one does.
    unsafe { std::ptr::without_provenance::<u8>(24).read_volatile() };
}

#[track_caller]
fn assert_reported(crash: impl FnOnce()) {
    extern "system" fn reporter(_: *const c_void) -> i32 {
        eprintln!("reported");
        EXECUTE_HANDLER
    }
    let ending = child::run_this(|| {
        SetUnhandledExceptionFilter(reporter);
        crash();
    });
    assert_eq!(ending.stderr.matches("reported").count(), 1, "{ending:?}");
    assert_eq!(ending.status.code(), Some(ACCESS_VIOLATION.cast_signed()));
}

#[test]
fn from_a_generator() {
    assert_reported(|| _ = Generator::<()>::new(|_| wild_read()).next());
}

#[test]
fn from_an_arm_that_has_waited() {
    assert_reported(|| {
        let mut rig = Rig::new();
        rig.spawn(|cx| cx.all(|cx| (cx.next_frame(), wild_read()), |_| ()));
        rig.steps(2);
    });
}
