//! `sinew-web`'s transform, tested as a compiler pass. Needs node 24 or later.
//!
//! The seeds are fixed. `SINEW_PROGRAMS=20000` tries more of them.

#[path = "../../src/bin/sinew-web/transform/mod.rs"]
#[allow(unused_imports, dead_code, reason = "the driver uses the rest")]
mod transform;

#[path = "../../src/bin/sinew-web/driver/release.rs"]
#[allow(dead_code, reason = "the driver uses the rest")]
mod release;

mod bodies;
mod command_line;
mod delegates;
mod programs;
mod refusals;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use programs::{Exceptions, random_program};
use transform::Compiler;

/// Runs each program as it is, where a suspension does nothing, and transformed.
fn assert_same_when_suspended(name: &str, programs: impl Iterator<Item = Vec<u8>>) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let mut count = 0;
    for (seed, program) in programs.enumerate() {
        fs::write(folder.join(format!("{seed}.wasm")), &program).unwrap();
        let transformed = transform::transform(&program, Compiler::Unknown)
            .unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        fs::write(folder.join(format!("{seed}.transformed.wasm")), transformed.unwrap()).unwrap();
        count += 1;
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transform/compare.mjs");
    let status = Command::new("node").arg(script).arg(&folder).arg(count.to_string()).status();
    assert!(status.expect("cannot run node").success());
    fs::remove_dir_all(folder).unwrap();
}

/// What `script` comes to in node, given the `exports` of a module that imports nothing.
fn evaluate(name: &str, module: &[u8], script: &str) -> String {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&file, module).unwrap();
    let script = format!(
        "{{ const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        const {{ exports }} = new WebAssembly.Instance(module); {script} }}"
    );
    let output = Command::new("node").args(["-p", &script]).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn seeds() -> std::ops::Range<u64> {
    0..env::var("SINEW_PROGRAMS").map_or(300, |count| count.parse().unwrap())
}

#[test]
fn random_programs_with_try_give_the_same_result_suspended_at_every_point() {
    let programs = seeds().map(|seed| random_program(seed, 7, Exceptions::Try));
    assert_same_when_suspended("try", programs);
}

#[test]
fn random_programs_with_try_table_give_the_same_result_suspended_at_every_point() {
    let programs = seeds().map(|seed| random_program(seed, 7, Exceptions::TryTable));
    assert_same_when_suspended("try_table", programs);
}

#[test]
fn so_do_programs_with_more_functions_than_one_dispatcher_holds() {
    let programs = (0..4).map(|seed| random_program(seed, 1100, Exceptions::Try));
    assert_same_when_suspended("large", programs);
}
