//! Which group a script is in after a load.

use sinew::Group;

use crate::game::{Game, Quest, say};

#[test]
fn a_group_is_found_by_its_names_and_age_or_else_made() {
    let quest: Quest = |s| {
        s.wait_seconds(1.0);
        say(s, "end");
    };
    let orcs = |game: &Game| [(); 2].map(|()| game.world.groups[1].child("orc"));
    let mut game = Game::knowing(quest);
    let [_first, second] = orcs(&game);
    second.set_time_scale(2.0);
    game.scheduler.start_script_with(&second, "quest", ()).unwrap();
    game.play(1);
    assert_eq!(game.reloaded_as(quest).unwrap().play(20), "end@6");

    let mut own = Game::knowing(quest);
    let [_first, second] = orcs(&own);
    second.set_time_scale(0.5);
    own.load(&game.save()).unwrap();
    assert_eq!(own.play(30), "end@20");
}

/// Slows its own group in frame 3.
const SLOWS: Quest = |s| {
    s.wait_frames(2);
    s.step("slow", |cx| cx.group().set_time_scale(cx.group().time_scale() / 2.0));
    s.wait_frames(2);
    s.step("tell", |cx| {
        let group = cx.group();
        cx.next_frame();
        cx.world().say(group.time_scale());
    });
};

fn start_in_own_group(game: &Game, scale: f64) {
    let group = game.scheduler.root().child("npc");
    group.set_time_scale(scale);
    game.scheduler.start_script_with(&group, "quest", ()).unwrap();
}

#[test]
fn a_quick_load_forgets_the_scale_that_a_script_gave_its_own_group() {
    // In frame 5 a local of the script holds the group.
    for frames in [3, 4] {
        let mut game = Game::knowing(SLOWS);
        start_in_own_group(&game, 1.0);
        game.play(1);
        let save = game.save();
        game.play(frames);
        game.world.frame = 1;
        game.load(&save).unwrap();
        assert_eq!(game.play(9), "0.5@6");
    }
}

#[test]
fn a_save_that_is_loaded_twice_gives_no_script_a_siblings_group() {
    let mut old = Game::knowing(SLOWS);
    let _unused = old.scheduler.root().child("npc");
    start_in_own_group(&old, 2.0);
    start_in_own_group(&old, 8.0);
    old.play(1);
    let save = old.save();
    let mut new = old.reloaded_as(SLOWS).unwrap();
    for game in [&mut new, &mut old] {
        game.load(&save).unwrap();
        assert_eq!(game.play(9), "1@6 4@6");
    }
}

#[test]
fn groups_of_one_name_are_refused_where_names_are_checked_and_others_are_kept_apart() {
    let quest: Quest = |s| s.with_cleanup("end", |world| world.say("end"), |s| s.wait_frames(9));
    let rig = sinew::testing::Rig::new(());
    rig.scheduler().register_script("quest", |s, ()| s.wait_frames(9));
    let twins = [(); 2].map(|()| rig.scheduler().root().child("npc"));
    let start =
        |group: &Group| rig.scheduler().start_script_with(&group.child("legs"), "quest", ());
    start(&twins[0]).unwrap();
    let refusal = start(&twins[1]).unwrap_err().to_string();
    assert!(refusal.contains("two groups called `npc`") && refusal.contains("name of its own"));
    twins[0].cancel();
    start(&twins[1]).unwrap();

    let npcs = |game: &Game| [0, 1, 2].map(|n| game.scheduler.root().child(format!("npc {n}")));
    let mut old = Game::knowing(quest);
    let mut groups = npcs(&old);
    groups[0].cancel();
    groups[0] = old.scheduler.root().child("npc 0");
    let ids = groups.each_ref().map(|it| old.scheduler.start_script_with(it, "quest", ()).unwrap());
    old.play(1);
    let mut new = Game::knowing(quest);
    let groups = npcs(&new);
    new.load(&old.save()).unwrap();
    groups[0].cancel();
    assert_eq!(new.play(1), "end@1");
    assert_eq!(new.scheduler.scripts_named("quest"), ids[1..]);
}
