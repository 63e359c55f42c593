//! The `generator` example, on real folders.

#[path = "../../examples/generator.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod example;

use std::io::{self, ErrorKind, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, process, thread};

/// A temporary folder, named for its test.
struct Folder(PathBuf);

impl Folder {
    fn with(files: &[&str]) -> Self {
        let test = thread::current().name().unwrap().replace(':', "");
        let root = env::temp_dir().join(format!("sinew-{}-{test}", process::id()));
        for path in files.iter().map(|file| root.join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        Self(root)
    }

    /// The status, output and errors of a run, with this folder's path as `.`.
    fn list(&self) -> (ExitCode, String, String) {
        let mut out = Vec::new();
        let (status, err) = self.list_to(&mut out);
        (status, self.shorten(out), err)
    }

    fn list_to(&self, out: impl Write) -> (ExitCode, String) {
        let mut err = Vec::new();
        (example::run(&[self.0.clone().into()], out, &mut err), self.shorten(err))
    }

    fn shorten(&self, bytes: Vec<u8>) -> String {
        let text = String::from_utf8(bytes).unwrap();
        text.replace(&example::printable(&self.0), ".").replace(MAIN_SEPARATOR, "/")
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// A stream that calls a closure on each write.
struct OnWrite<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for OnWrite<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn it_lists_a_tree_depth_first_in_order_of_name() {
    let listed = Folder::with(&["c", "a/z", "a/b/deep", "b"]).list();
    let expected = "./a\n./a/b\n./a/b/deep\n./a/z\n./b\n./c\n";
    assert_eq!(listed, (ExitCode::SUCCESS, expected.to_owned(), String::new()));
}

#[test]
fn a_folder_is_not_read_until_the_iterator_gets_there() {
    let folder = Folder::with(&["a/old"]);
    let mut tree = example::tree(folder.0.clone()).map(Result::unwrap);
    assert_eq!(tree.next(), Some(folder.0.join("a")));
    fs::write(folder.0.join("a/new"), "").unwrap();
    assert_eq!(tree.next(), Some(folder.0.join("a/new")));
}

#[test]
fn a_missing_folder_is_a_clear_error() {
    let (status, out, err) = Folder::with(&[]).list();
    assert_eq!((status, out.as_str(), err.lines().count()), (ExitCode::FAILURE, "", 1));
    assert!(err.starts_with("cannot read the folder `.`: "), "{err}");
}

#[test]
fn an_unreadable_folder_is_an_error_and_the_rest_are_listed() {
    let (folder, mut out) = (Folder::with(&["a/lost", "b"]), Vec::new());
    // Permissions do not stop a superuser, so take the folder away once it is named.
    let (status, err) = folder.list_to(OnWrite(|bytes: &[u8]| {
        let _ = fs::remove_dir_all(folder.0.join("a"));
        out.write_all(bytes)
    }));
    assert_eq!((status, folder.shorten(out).as_str()), (ExitCode::FAILURE, "./a\n./b\n"));
    assert!(err.starts_with("cannot read the folder `./a`: "), "{err}");
}

#[test]
fn anything_but_one_argument_prints_the_usage() {
    for args in [&[][..], &["a".into(), "b".into()]] {
        let mut err = Vec::new();
        assert_eq!(example::run(args, io::sink(), &mut err), ExitCode::from(2));
        assert_eq!(err, b"usage: generator DIR\n");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly_at_the_first_write() {
    let mut writes = 0;
    let ended = Folder::with(&["a", "b"]).list_to(OnWrite(|_: &[u8]| {
        writes += 1;
        Err(ErrorKind::BrokenPipe.into())
    }));
    assert_eq!((ended, writes), ((ExitCode::SUCCESS, String::new()), 1));
}

#[test]
fn any_other_failure_to_write_is_an_error() {
    let ended = Folder::with(&["a"]).list_to(OnWrite(|_: &[u8]| Err(io::Error::other("full"))));
    assert_eq!(ended, (ExitCode::FAILURE, "cannot write the list: full\n".to_owned()));
}

#[test]
fn names_cannot_break_a_line_or_drive_the_terminal() {
    let name = Path::new("é 猫's\n\x1b[2J\u{202e}");
    assert_eq!(example::printable(name), r"é 猫's\n\u{1b}[2J\u{202e}");
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_on_disk_are_printed_as_text() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::with(&["a\nb"]);
    fs::write(folder.0.join(std::ffi::OsStr::from_bytes(b"c\xff")), "").unwrap();
    assert_eq!(folder.list().1, "./a\\nb\n./c\\xff\n");
}

#[test]
#[cfg(unix)]
fn a_link_is_listed_and_not_followed() {
    let folder = Folder::with(&["a"]);
    std::os::unix::fs::symlink(&folder.0, folder.0.join("loop")).unwrap();
    assert_eq!(folder.list().1, "./a\n./loop\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_deep_tree_fits_on_the_stack() {
    let folder = Folder::with(&[&("d/".repeat(900) + "file")]);
    assert_eq!(example::tree(folder.0.clone()).flatten().count(), 901);
}
