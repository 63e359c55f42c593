//! The JavaScript that the harness offers.
#![allow(unsafe_code)]

type Callback<'a> = &'a mut dyn FnMut();

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    pub safe fn throw_error();
    safe fn call(callback: *mut ());
    safe fn call_and_hide_errors(callback: *mut ());
    safe fn call_and_retry(callback: *mut (), export: *const u8, len: usize);
    safe fn call_export(name: *const u8, len: usize);
}

/// Has JavaScript call `callback`.
pub fn from_javascript(mut callback: Callback) {
    call((&raw mut callback).cast());
}

/// The same, inside a `try` whose `catch` does nothing.
pub fn from_careless_javascript(mut callback: Callback) {
    call_and_hide_errors((&raw mut callback).cast());
}

/// The same, and once more through `export` if the first call fails.
pub fn from_javascript_that_retries(export: &str, mut callback: Callback) {
    call_and_retry((&raw mut callback).cast(), export.as_ptr(), export.len());
}

/// Has JavaScript call an export whose own frame is larger than the main stack.
pub fn call_export_with_a_large_frame() {
    #[unsafe(no_mangle)]
    extern "C" fn use_a_large_frame() {
        std::hint::black_box(&mut [1_u8; 2 << 20]);
    }
    let name = "use_a_large_frame";
    call_export(name.as_ptr(), name.len());
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn call_back(callback: *mut Callback) {
    // SAFETY: the harness passes on the pointer that it was given, within that call.
    unsafe { (*callback)() }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __call_back(callback: *mut Callback) {
    // SAFETY: as for `call_back`.
    unsafe { (*callback)() }
}
