//! A page, which has one thread, a console, and a clock that only JavaScript can read.

use std::cell::RefCell;
use std::fmt::{Arguments, Write};
use std::ops::Sub;
use std::time::Duration;

use smallvec::SmallVec;

use super::Work;
use crate::error::{Payload, abort, catch, discard, panic_message};

#[cfg(feature = "wasm-bindgen")]
mod page {
    use wasm_bindgen::prelude::wasm_bindgen;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = performance, js_name = now)]
        fn milliseconds() -> f64;
        #[wasm_bindgen(js_namespace = console, js_name = error)]
        fn console_error(text: &str);
    }

    pub fn seconds() -> f64 {
        milliseconds() / 1000.0
    }

    pub fn print(text: &mut super::Line) {
        console_error(&String::from_utf8_lossy(&text.0));
    }
}

/// The names are those of macroquad's loader.
#[cfg(not(feature = "wasm-bindgen"))]
#[allow(unsafe_code)]
mod page {
    #[link(wasm_import_module = "env")]
    unsafe extern "C" {
        #[link_name = "now"]
        pub safe fn seconds() -> f64;
        fn console_error(text: *const std::ffi::c_char);
    }

    pub fn print(text: &mut super::Line) {
        text.0.retain(|byte| *byte != 0);
        text.0.push(0);
        // SAFETY: the text ends with a zero, and the page only reads it.
        unsafe { console_error(text.0.as_ptr().cast()) }
    }
}

/// An overflow may have stopped the allocator half way, so a message of ordinary
/// length does without it.
#[derive(Default)]
struct Line(SmallVec<[u8; 1024]>);

impl Write for Line {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

#[inline(never)]
pub(crate) fn print(message: Arguments<'_>) {
    let mut line = Line::default();
    let _ = line.write_fmt(message);
    page::print(&mut line);
}

pub(crate) fn print_fatal(message: Arguments<'_>) {
    print(message);
}

/// The default panic hook prints nothing on a page.
pub(crate) fn print_panic(payload: &Payload) {
    print(format_args!("sinew: a destructor panicked: {}", panic_message(payload)));
}

/// A trap ends only one call into the module, and the page may make another.
pub(crate) fn tick_never_returned() {
    abort(format_args!(
        "an earlier tick was cut short by the error before this one, so the scheduler cannot go \
         on; mend that error, and reload the page"
    ))
}

/// Seconds on the page's clock, which may be set back.
#[derive(Clone, Copy)]
pub(crate) struct Instant(f64);

impl Instant {
    pub fn now() -> Self {
        Self(page::seconds())
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::try_from_secs_f64(self.0 - earlier.0).unwrap_or_default()
    }
}

/// Jobs that wait for the end of the phase.
#[derive(Default)]
pub(crate) struct Pool(RefCell<Vec<Work>>);

impl Pool {
    pub fn submit(&self, job: Work) {
        self.0.borrow_mut().push(job);
    }

    pub fn between_phases(&self) {
        for job in self.0.take() {
            discard(catch(job));
        }
    }

    /// As natively, a job that has been submitted still runs.
    pub fn close(&self) {
        self.between_phases();
    }
}
