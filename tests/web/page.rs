//! The JavaScript that the harness offers.
#![allow(unsafe_code)]

type Callback<'a> = &'a mut dyn FnMut();

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    pub safe fn throw_error();
    safe fn call(callback: *mut ());
    safe fn call_and_hide_errors(callback: *mut ());
    safe fn call_and_retry(callback: *mut ());
}

/// Has JavaScript call `callback`.
pub fn from_javascript(mut callback: Callback) {
    call((&raw mut callback).cast());
}

/// The same, inside a `try` whose `catch` does nothing.
pub fn from_careless_javascript(mut callback: Callback) {
    call_and_hide_errors((&raw mut callback).cast());
}

/// The same, and once more if the first call fails.
pub fn from_javascript_that_retries(mut callback: Callback) {
    call_and_retry((&raw mut callback).cast());
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn call_back(callback: *mut Callback) {
    // SAFETY: the harness passes on the pointer that it was given, within that call.
    unsafe { (*callback)() }
}
