//! What `sinew-web` says when it cannot start a build.

use std::process::Command;

fn tool(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sinew-web"));
    command.args(arguments).env("__CARGO_TESTS_ONLY_SRC_ROOT", "anywhere");
    command
}

#[track_caller]
fn assert_refused(command: &mut Command, expected: &str) {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && text.contains(expected), "{text}");
}

#[test]
fn a_wrong_command_line_is_refused_with_the_cause() {
    assert_refused(&mut tool(&[]), "there is no command to run");
    assert_refused(&mut tool(&["--fast", "cargo"]), "there is no option \"--fast\"");
    assert_refused(&mut tool(&["no-such-program"]), "is it installed?");
}

/// `echo` stands in for a compiler whose sysroot is empty.
#[test]
#[cfg(unix)]
fn a_toolchain_without_the_standard_librarys_source_is_told_how_to_get_it() {
    let mut command = tool(&["cargo", "build"]);
    command.env_remove("__CARGO_TESTS_ONLY_SRC_ROOT").env("RUSTC", "echo");
    assert_refused(&mut command, "rustup component add rust-src");
}

#[test]
#[cfg(unix)]
fn the_command_keeps_its_flags_and_its_exit_code() {
    let mut command = tool(&["sh", "-c", "echo $RUSTFLAGS; exit 7"]);
    let output = command.env("RUSTFLAGS", "--cfg mine").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"--cfg mine\n"[..]));
}
