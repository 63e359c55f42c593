//! Refuses the builds in which Sinew would not work, or would not be sound.

#[cfg(all(panic = "abort", not(target_family = "wasm")))]
compile_error!(
    "Sinew cancels a fiber by unwinding it, so it needs `panic = \"unwind\"`; remove \
     `panic = \"abort\"` from the profile in your Cargo.toml"
);

#[cfg(all(panic = "abort", target_family = "wasm", not(doc)))]
compile_error!(
    "Sinew cancels a fiber by unwinding it, so it needs `panic = \"unwind\"`; put `sinew-web` in \
     front of the build command, and remove `panic = \"abort\"` from the profile in your Cargo.toml"
);

#[cfg(not(any(
    all(unix, not(target_family = "wasm")),
    all(windows, any(target_arch = "x86_64", target_arch = "x86")),
    all(target_arch = "wasm32", target_os = "unknown"),
)))]
compile_error!(
    "Sinew cannot switch stacks on this target; it runs on Unix, on Windows for x86 (which \
     Windows on ARM64 can emulate), and on the web as `wasm32-unknown-unknown`. Elsewhere, use \
     async or a state machine"
);

// Without probes, a large frame of safe Rust steps over its guard and into the
// next fiber's stack. Windows always has them. `.ci/platforms targets` checks
// this list against the compiler's.
#[cfg(all(
    unix,
    not(target_family = "wasm"),
    not(target_arch = "arm"),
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

#[cfg(all(
    unix,
    target_arch = "arm",
    not(all(feature = "unsound-arm32", any(target_os = "linux", target_os = "android"))),
))]
compile_error!(
    "On 32-bit ARM the compiler has no stack probes, so a function with over 256 KiB of locals \
     could step over its guard and overwrite another fiber; to accept that risk, on Linux or \
     Android, turn on Sinew's feature `unsound-arm32`"
);
