//! The command line, and how it reaches the second role.

use std::ffi::OsString;

use anyhow::{Result, bail};

pub const USAGE: &str = "\
Builds a game that uses Sinew for the web.

usage: sinew-web [OPTIONS] COMMAND...

  sinew-web cargo build --release --target wasm32-unknown-unknown
  sinew-web trunk build --release

  --keep-unwind-safe  keep wasm-bindgen's `UnwindSafe` bounds, which Bevy does not meet
  --help, --version";

/// Holds the options while the command runs.
pub const VARIABLE: &str = "SINEW_WEB_OPTIONS";
/// Holds the `RUSTC_WRAPPER` that the user had set.
pub const WRAPPER_VARIABLE: &str = "SINEW_WEB_RUSTC_WRAPPER";

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub keep_unwind_safe: bool,
}

#[derive(Debug, PartialEq)]
pub enum Request {
    Print(&'static str),
    /// The command may be empty.
    Run(Options, Vec<OsString>),
}

impl Request {
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut words = words.into_iter().peekable();
        let mut options = Options::default();
        while let Some(option) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
            match &*option.to_string_lossy() {
                "--help" | "-h" => return Ok(Self::Print(USAGE)),
                "--version" | "-V" => {
                    return Ok(Self::Print(concat!("sinew-web ", env!("CARGO_PKG_VERSION"))));
                }
                "--keep-unwind-safe" => options.keep_unwind_safe = true,
                "--" => break,
                other => bail!("there is no option {other:?}\n\n{USAGE}"),
            }
        }
        Ok(Self::Run(options, words.collect()))
    }
}

impl Options {
    /// The options of the `sinew-web` that this process runs under.
    pub fn inherited() -> Result<Option<Self>> {
        let Ok(text) = std::env::var(VARIABLE) else { return Ok(None) };
        Ok(match Request::parse(text.split(' ').map(OsString::from))? {
            Request::Run(options, _) => Some(options),
            Request::Print(_) => None,
        })
    }

    /// The value for [`VARIABLE`].
    pub fn to_text(&self) -> &'static str {
        if self.keep_unwind_safe { "--keep-unwind-safe --" } else { "--" }
    }
}
