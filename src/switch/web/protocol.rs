//! What the library and the code that `sinew-web` adds to it agree on.
//!
//! The tool compiles this file too. A change here needs a new version in the
//! names of the imports, so that an older tool refuses the module.

/// Where a fiber stands. It lies at the top of the fiber's stack. Every field
/// is an address in linear memory or an index in the function table.
#[repr(C)]
pub struct Context {
    /// Where the stack pointer goes when the fiber is entered.
    pub stack_pointer: u32,
    /// The lowest address of the stack, where saved frames begin.
    pub bottom: u32,
    /// Where the saved frames end.
    pub saved_end: u32,
    /// The fiber's root function, or zero once it has been called.
    ///
    /// It takes `(context, f32, f64, f32)`. The floats only make the signature
    /// rare, so that the tool takes no other indirect call for a call of a root.
    pub root: u32,
    /// Called with `(context, fault)` on the main stack, just before a trap.
    pub on_fault: u32,
}

/// Why a fiber cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code, reason = "only the tool's code makes one")]
pub enum Fault {
    StackOverflow,
    WaitInCallback,
    WaitInCleanup,
    WaitInPanic,
    ForeignException,
    PanicInCallback,
}
