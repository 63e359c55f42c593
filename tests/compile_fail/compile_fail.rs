//! Programs that the compiler must refuse, each for one reason.
//!
//! To renew the expected messages, run this with `TRYBUILD=overwrite` and read
//! the difference.

mod threads;

use std::process::Command;
use std::{env, fs};

#[rustversion::attr(not(stable(1.95)), ignore = "the expected messages are those of Rust 1.95")]
#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

/// A second error would keep a case failing after its own had gone.
#[test]
fn each_case_has_one_error() {
    for entry in fs::read_dir("cases").unwrap() {
        let expected = entry.unwrap().path().with_extension("stderr");
        let text = fs::read_to_string(&expected).unwrap();
        let errors = text.lines().filter(|line| line.starts_with("error"));
        assert_eq!(errors.count(), 1, "in {}", expected.display());
    }
}

#[test]
fn what_is_made_for_other_threads_can_go_to_one() {
    let scheduler = sinew::Scheduler::<std::rc::Rc<()>>::new();
    let guard = scheduler.spawn(|_| ()).cancel_on_drop();
    threads::send((scheduler.spawner(), scheduler.root(), guard, sinew::Emitter::<u8>::new()));
}

/// What the compiler says of the library, whose dependencies it is not given.
fn complaints(panic_strategy: &str) -> String {
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["../../src/lib.rs", "--edition=2024", "--crate-type=lib", "--emit=metadata"])
        .args(["--error-format=short", "--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("-Cpanic={panic_strategy}"))
        .output()
        .expect("cannot run rustc");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn panic_abort_is_refused_with_the_remedy() {
    let remedy = "remove `panic = \"abort\"` from the profile in your Cargo.toml";
    assert!(complaints("abort").contains(remedy));
    assert!(!complaints("unwind").contains(remedy));
}
