//! The quest example.

#[path = "../../examples/quest.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use std::fs;
use std::path::{Path, PathBuf};

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn each_run_goes_on_from_the_last_and_the_quest_pays_once() {
    let folder = empty_folder("quest");
    let runs = [(); 4].map(|()| example::play(&folder.join("my save")).unwrap());
    let expected = [
        &[
            " 0:00 Marta: Will you take this to the abbey?",
            " 0:02 You take the parcel, and wait for the ferry.",
            " 4:00 The ferry is in.",
            " 6:00 Saved, with 0 gold.",
        ][..],
        &[
            "10:00 The ferry lands on the far side.",
            "10:00 You go ashore. The abbey's gate shuts in five minutes.",
            "12:00 Saved, with 0 gold.",
        ],
        &[
            "13:20 Marta's sister pays you 50 gold.",
            "14:00 The ferry is in.",
            "18:00 Saved, with 50 gold.",
        ],
        &["20:00 The ferry lands on the far side.", "24:00 Saved, with 50 gold."],
    ];
    assert_eq!(runs, expected);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn a_file_that_is_no_save_is_left_alone() {
    let file = empty_folder("not a quest").join("notes.txt");
    fs::write(&file, "milk, eggs").unwrap();
    assert!(example::play(&file).is_err());
    assert_eq!(fs::read_to_string(file).unwrap(), "milk, eggs");
}
