//! The command line.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

pub const USAGE: &str = "\
usage: arena [OPTIONS]

  --autoplay         let a fiber play
  --inspect          start with the inspector open
  --seed N           seed the enemies (default 1)
  --frames N         quit after N frames of 1/60 s
  --screenshot FILE  hurry to the last of those frames, and save it as a PNG
  --help             print this";

#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    pub help: bool,
    pub autoplay: bool,
    pub inspect: bool,
    pub seed: u64,
    pub frames: Option<u64>,
    pub screenshot: Option<String>,
}

impl Arguments {
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, String> {
        let text =
            |word: OsString| word.into_string().map_err(|word| format!("{word:?} is not UTF-8"));
        let mut words = words.into_iter().map(text).collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut parsed = Self { seed: 1, ..Self::default() };
        while let Some(option) = words.next() {
            let mut value = || words.next().ok_or(format!("{option} needs a value"));
            match option.as_str() {
                "--help" | "-h" => parsed.help = true,
                "--autoplay" => parsed.autoplay = true,
                "--inspect" => parsed.inspect = true,
                "--seed" => parsed.seed = number(&option, &value()?, 0)?,
                "--frames" => parsed.frames = Some(number(&option, &value()?, 1)?),
                "--screenshot" => parsed.screenshot = Some(png_name(value()?)?),
                _ => return Err(format!("unknown option {option:?}")),
            }
        }
        if parsed.screenshot.is_some() && parsed.frames.is_none() {
            return Err("--screenshot needs --frames, to say which frame to save".into());
        }
        Ok(parsed)
    }

    /// Finds out before the game, not after it, that the picture cannot be saved.
    pub fn check_screenshot(self) -> Result<Self, String> {
        if let (Some(path), false) = (&self.screenshot, self.help) {
            let opened = File::options().create(true).append(true).open(path);
            opened.map_err(|error| format!("cannot write {path:?}: {error}"))?;
        }
        Ok(self)
    }
}

fn number(option: &str, value: &str, least: u64) -> Result<u64, String> {
    let number = value.parse().ok().filter(|&number| number >= least);
    number.ok_or_else(|| format!("{option} needs a whole number from {least}, not {value:?}"))
}

fn png_name(name: String) -> Result<String, String> {
    match Path::new(&name).extension() {
        Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(name),
        _ => Err(format!("--screenshot needs a file name that ends in .png, not {name:?}")),
    }
}
