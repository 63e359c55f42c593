//! Refuses the builds in which Sinew would not work, or would not be sound.

#[cfg(panic = "abort")]
compile_error!(
    "Sinew cancels a fiber by unwinding it, so it needs `panic = \"unwind\"`; remove \
     `panic = \"abort\"` from the profile in your Cargo.toml"
);

#[cfg(any(
    not(any(unix, windows)),
    target_family = "wasm",
    all(windows, not(any(target_arch = "x86_64", target_arch = "x86"))),
))]
compile_error!(
    "Sinew cannot switch stacks on this target; it runs on Unix and on Windows for x86 (which \
     Windows on ARM64 can emulate). For wasm and consoles, use async or a state machine"
);

// Without probes, a large frame of safe Rust steps over its guard and into the
// next fiber's stack. Windows always has them. `.ci/platforms targets` checks
// this list against the compiler's.
#[cfg(all(
    unix,
    not(target_family = "wasm"),
    not(all(
        any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64"),
        any(
            target_os = "linux",
            target_os = "android",
            target_vendor = "apple",
            target_os = "freebsd",
            target_os = "netbsd",
            target_os = "openbsd",
        ),
    )),
))]
compile_error!(
    "Sinew cannot be sure to catch a fiber's stack overflow on this target, since that needs the \
     compiler's stack probes; on Unix, build for x86-64, x86 or aarch64, on Linux, Android, an \
     Apple system, FreeBSD, NetBSD or OpenBSD"
);
