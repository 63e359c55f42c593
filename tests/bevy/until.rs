//! Waits for systems, conditions, queries and changes.

use crate::game::*;

#[derive(Resource, Default)]
struct Score(u32);

#[derive(Component)]
struct Health(u32);

#[derive(Message)]
struct Knock(u32);

fn score_in_each_of_ten_frames(game: &mut Game) {
    game.spawn_fiber(|cx| {
        for _ in 0..10 {
            cx.world().resource_mut::<Score>().0 += 1;
            cx.next_frame();
        }
    });
}

#[test]
fn each_change_by_a_later_fiber_ends_one_wait() {
    let waits: [fn() -> until::Until<()>; 2] =
        [until::resource_changes::<Score>, || until::condition(resource_changed::<Score>)];
    for wait in waits {
        let mut game = Game::new();
        game.init_resource::<Score>();
        game.spawn_fiber(move |cx| {
            loop {
                cx.wait_for(wait());
                let score = cx.peek().resource::<Score>().0;
                say(cx.world(), score);
            }
        });
        score_in_each_of_ten_frames(&mut game);
        assert_eq!(game.play(15), "1 2 3 4 5 6 7 8 9 10");
    }
}

#[test]
fn a_wait_that_is_kept_sees_a_change_from_while_its_fiber_was_busy() {
    let mut game = Game::new();
    game.init_resource::<Score>();
    game.spawn_fiber(|cx| {
        let mut change = until::resource_changes::<Score>();
        loop {
            cx.wait_for(&mut change);
            note(cx, "changed");
            cx.wait_frames(20);
        }
    });
    score_in_each_of_ten_frames(&mut game);
    assert_eq!(game.play(50), "changed@2 changed@22");
}

#[test]
fn a_components_wait_ends_with_a_change_or_with_its_entity() {
    let mut game = Game::new();
    let entity = game.spawn(Health(9)).id();
    game.spawn_fiber(move |cx| {
        while cx.wait_for(until::component_changes::<Health>(entity)).is_ok() {
            note(cx, "changed");
        }
        note(cx, "gone");
    });
    game.play(2);
    game.get_mut::<Health>(entity).unwrap().0 -= 1;
    assert_eq!(game.play(2), "changed@3");
    game.despawn(entity);
    assert_eq!(game.play(1), "gone@5");
}

#[test]
fn each_wait_has_its_own_message_reader() {
    let mut game = Game::new();
    game.app.add_message::<Knock>();
    for _ in 0..3 {
        game.spawn_fiber(|cx| {
            let mut knock = until::system(|mut knocks: MessageReader<Knock>| {
                knocks.read().next().map(|it| it.0)
            });
            loop {
                let number = cx.wait_for(&mut knock);
                note(cx, number);
            }
        });
    }
    game.play(1);
    game.write_message(Knock(7));
    assert_eq!(game.play(3), "7@2 7@2 7@2");
}

#[test]
fn a_query_and_a_skipped_system_wait_for_a_match() {
    let mut game = Game::new();
    game.spawn_fiber(|cx| {
        let entity = cx.wait_for(until::query::<With<Health>>());
        let health = cx.peek().get::<Health>(entity).unwrap().0;
        note(cx, health);
    });
    game.spawn_fiber(|cx| {
        let health = cx.wait_for(until::system(|only: Single<&Health>| Some(only.0)));
        note(cx, health);
    });
    game.play(2);
    game.spawn(Health(9));
    assert_eq!(game.play(1), "9@3 9@3");
}

#[test]
fn a_system_that_fails_ends_its_fiber() {
    let mut game = Game::new();
    game.spawn_fiber(|cx| cx.wait_for(until::condition(|score: Res<Score>| score.0 > 0)));
    game.play(1);
    assert!(game.failures()[0].to_string().contains("cannot wait for a system that fails"));
}
