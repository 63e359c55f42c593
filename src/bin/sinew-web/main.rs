//! Builds a game that uses Sinew for the web:
//!
//! ```text
//! sinew-web cargo build --release --target wasm32-unknown-unknown
//! ```
//!
//! [`driver`] sets up the build, and [`transform`] rewrites what it links.

mod driver;
mod transform;

use std::process::ExitCode;

fn main() -> ExitCode {
    driver::run(std::env::args_os().skip(1).collect()).unwrap_or_else(|error| {
        eprintln!("error: sinew-web: {error:#}");
        ExitCode::FAILURE
    })
}
