//! What the library and the code that `sinew-web` adds to it agree on.
//!
//! The tool compiles this file too. A change here needs a new version in the
//! names of the imports, so that an older tool refuses the module.
//!
//! The library exports three *services*, which only the added code calls. None may
//! reach a wait. Each gives an address, or a [`Fault`] if the number is under [`FAULTS`].
//!
//! | Export | Takes | Gives |
//! |---|---|---|
//! | `__sinew_grow_fiber_stack` | a context or zero, the pointer, the bytes needed | a [`Cursor`] |
//! | `__sinew_grow_main_stack` | the same, with [`MARGIN`] among the bytes | a [`Cursor`] |
//! | `__sinew_grow_frames` | a context, where the new frames start, the bytes needed | where they now start |

/// What stays free at the bottom of each segment of the main stack. It is for functions
/// that call nothing, which do not move the pointer, and for the service itself.
pub const MARGIN: u32 = 16 * 1024;

/// A place in a stack, and the segment that it was last known to be in.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cursor {
    pub pointer: u32,
    /// The segment's lowest address.
    pub start: u32,
    /// How many addresses, from the start, the pointer can have without asking again.
    pub span: u32,
}

/// Where a fiber stands. It lies at the top of the fiber's stack.
#[repr(C)]
pub struct Context {
    /// The fiber's own stack. While the fiber runs, the pointer is in a global instead.
    pub stack: Cursor,
    /// Where the room for saved frames begins. The outer frames lie there.
    pub frames_start: u32,
    /// Where the outer frames end.
    pub outer_frames_end: u32,
    /// Where the room ends. The innermost frame ends there too.
    pub frames_end: u32,
    /// The main stack's pointer when the fiber was last entered.
    pub entered_at: u32,
    /// Where the count of the engine's stack starts, unless another fiber runs this one.
    /// At 2³¹ the fiber moves its calls to saved frames.
    pub engine_stack: u32,
    /// The place in the table of the fiber's root function, or zero once that has been called.
    ///
    /// It takes `(context, f32, f64, f32)`. The floats only make the signature
    /// rare, so that the tool takes no other indirect call for a call of a root.
    pub root: u32,
    /// Called with `(context, fault)` outside any fiber, just before a trap.
    pub on_fault: u32,
}

/// Why a fiber cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[allow(dead_code, reason = "the tool's code makes some, and the library the rest")]
pub enum Fault {
    StackOverflow,
    OutOfMemory,
    DeepRecursion,
    WaitInCallback,
    WaitInCleanup,
    WaitInPanic,
    WaitUnderAlloca,
    ForeignException,
    PanicInCallback,
}

/// How many kinds of fault there are.
#[allow(dead_code, reason = "only the tool's code tests for one")]
pub const FAULTS: u32 = Fault::PanicInCallback as u32 + 1;
