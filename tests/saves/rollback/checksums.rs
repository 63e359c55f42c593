//! Checksums, and where two checkpoints differ.

use sinew::save::Checkpoint;

use crate::game::{Game, Quest, Spark};

const FIGHTER: Quest = |s| {
    let _hits = s.inbox("hits", |world| &world.events[0]);
    s.section("moves", |s| {
        s.act("roll", |world| world.flags[0]);
        s.wait_until("ready", |world| !world.flags[1]);
        s.wait_seconds(9.0);
    });
};

fn after(before_frame_1: fn(&mut Game), before_frame_2: fn(&mut Game)) -> Checkpoint {
    let mut game = Game::with_rollback();
    game.scheduler.register_script("fighter", |s, ()| FIGHTER(s));
    game.scheduler.start_script_with(&game.world.groups[0], "fighter", ()).unwrap();
    for meddle in [before_frame_1, before_frame_2] {
        meddle(&mut game);
        game.tick(0.1);
    }
    game.scheduler.checkpoint().unwrap()
}

#[test]
fn two_that_differ_say_where() {
    type Meddle = fn(&mut Game);
    let cases: [(Meddle, Meddle, &str); 6] = [
        (|it| it.world.flags[0] = true, |_| (), "script `fighter` (id 0), part `moves / roll`"),
        (|_| (), |it| it.world.events[0].fire(1), "script `fighter` (id 0), part `hits`"),
        (
            |it| it.world.flags[1] = true,
            |it| it.world.flags[1] = false,
            "script `fighter` (id 0), part `moves / a pause`",
        ),
        (|_| (), |it| it.world.groups[0].set_time_scale(0.5), "group `outer`"),
        (|_| (), |it| it.tick(0.0), "the clocks"),
        (
            |_| (),
            |it| it.world.sparks.add(Spark { id: 0, life: 9 }),
            "fiber `sparks`\ngroup `inner`\nhow many have been started\nthe order of turns",
        ),
    ];
    let usual = after(|_| (), |_| ());
    for (first, second, place) in cases {
        let other = after(first, second);
        assert_ne!(other.checksum(), usual.checksum(), "{place}");
        assert_eq!(other.difference(&usual).unwrap(), place);
        assert_eq!(usual.difference(&other).unwrap(), place);
    }
}

#[test]
fn equal_games_have_equal_checksums() {
    let harmless: [fn(&mut Game); 3] = [
        |game| drop(game.scheduler.checkpoint()),
        |game| drop(game.world.groups[0].pause()),
        |game| game.world.room = game.scheduler.root().child("empty"),
    ];
    let usual = after(|_| (), |_| ());
    for meddle in harmless {
        let other = after(meddle, meddle);
        assert_eq!((other.difference(&usual), other.checksum()), (None, usual.checksum()));
    }
}

#[test]
fn a_checkpoint_can_cross_threads() {
    fn check(_: impl Clone + Send + Sync) {}
    check(after(|_| (), |_| ()));
}
