//! Where the save is kept: in a file, or in the browser's local storage.

pub use platform::{read, write};

#[cfg(not(target_family = "wasm"))]
mod platform {
    use std::io::{ErrorKind, Result, Write};
    use std::path::PathBuf;
    use std::{env, fs};

    fn path() -> PathBuf {
        env::args_os().nth(1).unwrap_or_else(|| "village.json".into()).into()
    }

    pub fn read() -> Result<Option<String>> {
        match fs::read_to_string(path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => text.map(Some),
        }
    }

    /// The old save stays whole until the new one is on the disk.
    pub fn write(text: &str) -> Result<()> {
        let draft = path().with_added_extension("draft");
        let mut file = fs::File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, path())
    }
}

#[cfg(target_family = "wasm")]
mod platform {
    use std::io::{Error, Result};

    const KEY: &str = "village";

    fn storage() -> Result<web_sys::Storage> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        storage.ok_or_else(|| Error::other("this page has no local storage"))
    }

    pub fn read() -> Result<Option<String>> {
        storage()?.get_item(KEY).map_err(|why| Error::other(format!("{why:?}")))
    }

    pub fn write(text: &str) -> Result<()> {
        storage()?.set_item(KEY, text).map_err(|why| Error::other(format!("{why:?}")))
    }
}
