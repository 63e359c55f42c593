//! Saves that are loaded by a script that has changed.

mod a_pause_for_a_bookmark;
mod ahead_of_the_bookmark;
mod behind_the_bookmark;
mod other_sections;
mod results;
mod the_bookmark_itself;

use sinew::save::Script;

use crate::game::{Game, Quest, World, say, wait};

/// What `new` does after it loads the save that `old` made in frame 3, if the first flag is set
/// before frame 10; and the load's report. Saving again at once changes nothing.
pub fn patched(old: Quest, new: Quest) -> (String, String) {
    let mut once = Game::playing(old, 3).reloaded_as(new).unwrap();
    let mut twice = once.reloaded_as(new).unwrap();
    assert_eq!(once.play(0), "", "the load had an effect");
    let logs = [&mut once, &mut twice].map(|game| {
        (0..6).for_each(|_| game.tick(0.1));
        game.world.flags[0] = true;
        game.play(50)
    });
    assert_eq!(logs[0], logs[1]);
    (
        logs[0].clone(),
        once.report.to_string().trim_end().replace('\n', ", ").replace("quest / ", ""),
    )
}

#[track_caller]
fn assert_patched(old: Quest, new: Quest, log: &str, report: &str) {
    assert_eq!(patched(old, new), (log.into(), report.into()));
}

#[track_caller]
fn assert_refused(old: Quest, new: Quest, part: &str, remedy: &str) {
    let refusal = Game::playing(old, 3).reloaded_as(new).err().expect("it loaded");
    assert!(refusal.contains(&format!("part `{part}`: ")) && refusal.contains(remedy), "{refusal}");
}

fn fight(s: &mut Script<World>) {
    wait(s, "dragon");
    say(s, "reward");
}

const PLAIN: Quest = |s| {
    say(s, "a");
    say(s, "b");
    fight(s);
};

/// The same with a pause for its bookmark.
const PAUSED: Quest = |s| {
    say(s, "a");
    say(s, "b");
    s.wait_seconds(1.0);
    say(s, "end");
};
