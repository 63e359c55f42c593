//! The arguments that cargo gives to rustc.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow};

pub struct Invocation {
    words: Vec<String>,
    /// Cargo moves the arguments to a file when they are too long for the system.
    file: Option<PathBuf>,
}

impl Invocation {
    pub fn read(arguments: &[OsString]) -> Result<Self> {
        let mut words = Vec::new();
        let mut file = None;
        for argument in arguments {
            let word = argument.to_str().ok_or_else(|| anyhow!("{argument:?} is not UTF-8"))?;
            match word.strip_prefix('@') {
                Some(path) => {
                    words.extend(fs::read_to_string(path)?.lines().map(String::from));
                    file = Some(PathBuf::from(format!("{path}.sinew-web")));
                }
                None => words.push(word.to_owned()),
            }
        }
        Ok(Self { words, file })
    }

    /// Each value of an option, whether it is written `-C a`, `-Ca` or `--cfg=a`.
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(position, word)| {
            match word.strip_prefix(option)? {
                "" => self.words.get(position + 1).map(String::as_str),
                rest if option.starts_with("--") => rest.strip_prefix('='),
                rest => Some(rest),
            }
        })
    }

    pub fn value<'a>(&'a self, option: &'a str) -> Option<&'a str> {
        self.values(option).last()
    }

    /// The value of `-C name=value`.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        let settings = self.values("-C").chain(self.values("--codegen"));
        settings.filter_map(|setting| setting.strip_prefix(name)?.strip_prefix('=')).last()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.words.iter().any(|word| word.contains(text))
    }

    /// Of two settings with one name, rustc takes the later.
    pub fn push(&mut self, word: &str) {
        self.words.push(word.to_owned());
    }

    pub fn remove_cfg(&mut self, cfg: &str) {
        if let Some(position) = self.words.windows(2).position(|pair| pair == ["--cfg", cfg]) {
            self.words.drain(position..position + 2);
        }
    }

    /// The file that rustc writes for this crate, given its extension.
    pub fn output(&self, extension: &str) -> Option<PathBuf> {
        let folder = self.value("--out-dir")?;
        let name = self.value("--crate-name")?;
        let suffix = self.codegen("extra-filename").unwrap_or_default();
        Some(PathBuf::from(folder).join(format!("{name}{suffix}.{extension}")))
    }

    pub fn emits(&self, kind: &str) -> bool {
        self.values("--emit").any(|kinds| kinds.split(',').any(|own| own == kind))
    }

    pub fn pass_to(&self, command: &mut Command) -> Result<()> {
        match &self.file {
            Some(file) => {
                fs::write(file, self.words.join("\n"))?;
                command.arg(format!("@{}", file.display()))
            }
            None => command.args(&self.words),
        };
        Ok(())
    }
}
