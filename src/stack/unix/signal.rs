//! The fault handler that reports a fiber's stack overflow.
#![allow(unsafe_code)]

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};
use std::{mem, ptr};

use libc::{c_int, c_void, siginfo_t};

use super::mapping::{Mapping, page_size};
use crate::stack::report;

/// macOS raises `SIGBUS` for a guard.
const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
const SIGNAL_STACK_SIZE: usize = 128 * 1024;
/// A thread's own signal stack is left in place if it is this large.
const ENOUGH: usize = 32 * 1024;

static PREVIOUS: [OnceLock<libc::sigaction>; 2] = [const { OnceLock::new() }; 2];

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// Installs the handler once for the process, and its stack once a thread.
pub(super) fn install() {
    static HANDLER: Once = Once::new();
    thread_local!(static STACK: Option<SignalStack> = SignalStack::install());

    if !report::ENABLED.load(Relaxed) {
        return;
    }
    let _ = STACK.try_with(|_| ());
    crate::library::pin();
    HANDLER.call_once(|| {
        for (signal, previous) in SIGNALS.into_iter().zip(&PREVIOUS) {
            // SAFETY: zeroes are a valid `sigaction`, both pointers are live,
            // and `on_fault` has the signature that `SA_SIGINFO` asks for.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                previous.get_or_init(|| action);
                action.sa_sigaction = on_fault as Handler as usize;
                // The earlier handler may count on its mask and flags: with
                // `SA_RESETHAND` gone, a fault would come back to it for ever.
                action.sa_flags |= libc::SA_SIGINFO | libc::SA_ONSTACK;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    });
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let (address, code) = unsafe { ((*info).si_addr().addr(), (*info).si_code) };
    let print = |text: &[u8]| {
        // SAFETY: the pointer and length come from one slice.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
    };
    // The address in a signal from `kill` means nothing. On Linux, its code says so.
    if code > 0
        && let Some(overflow) = report::Overflow::at(address)
    {
        overflow.abort(print);
    }

    let Some(previous) = PREVIOUS[usize::from(signal == SIGNALS[1])].get() else {
        return;
    };
    // SAFETY: `previous` is what the system held before us. Its flags say which
    // signature its handler has, and it gets the arguments that we were given.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, previous, ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// A stack for this handler and the earlier one. Rust's runtime gives its own
/// threads 8 KiB, of which the kernel takes nearly half; other threads have none.
struct SignalStack(Rc<Mapping>);

impl SignalStack {
    fn install() -> Option<Self> {
        let current = Self::current();
        if current.ss_flags & libc::SS_DISABLE == 0 && current.ss_size >= ENOUGH {
            return None;
        }
        let mapping = Mapping::new(page_size() + SIGNAL_STACK_SIZE).ok()?;
        mapping.guard(0, page_size()).ok()?;
        let stack = Self(Rc::new(mapping));
        stack.set(0);
        Some(stack)
    }

    fn current() -> libc::stack_t {
        // SAFETY: zeroes are a valid `stack_t`, and this call only fills it in.
        unsafe {
            let mut current = mem::zeroed();
            libc::sigaltstack(ptr::null(), &mut current);
            current
        }
    }

    fn start(&self) -> *mut c_void {
        self.0.at(page_size()).cast()
    }

    fn set(&self, ss_flags: c_int) {
        let stack = libc::stack_t { ss_sp: self.start(), ss_flags, ss_size: SIGNAL_STACK_SIZE };
        // SAFETY: the memory is ours, and `drop` withdraws it before it goes.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        let current = Self::current();
        if current.ss_flags & libc::SS_ONSTACK != 0 {
            // A handler has called `exit`, which runs this on the handler's stack.
            mem::forget(self.0.clone());
        } else if current.ss_sp == self.start() {
            self.set(libc::SS_DISABLE);
        }
    }
}
