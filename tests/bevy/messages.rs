use std::sync::Arc;

use bevy_ecs::entity_disabling::Disabled;

use crate::game::*;

#[derive(Message, Clone)]
struct Mail(u32);

fn post_office() -> Game {
    let mut game = Game::new();
    game.app.add_message::<Mail>();
    game
}

/// A fiber that logs each message after `name`.
fn reader(name: &'static str) -> impl FnOnce(&mut Cx<World>, Entity) + Send {
    move |cx, _| {
        let mail = cx.message_emitter::<Mail>().subscribe();
        while let Ok(Mail(number)) = cx.wait_for(&mail) {
            note(cx, format!("{name}{number}"));
        }
        note(cx, "closed");
    }
}

#[test]
fn every_subscriber_gets_every_message_in_order() {
    let mut game = post_office();
    game.actor(reader("a"));
    game.actor(reader("b"));
    game.play(1);
    game.write_message_batch([Mail(1), Mail(2)]);
    assert_eq!(game.play(3), "a1@2 a2@2 b1@2 b2@2");
}

#[test]
fn a_message_written_before_the_set_arrives_in_that_frame() {
    let writes = |number| move |mut mail: MessageWriter<Mail>| _ = mail.write(Mail(number));
    let mut game = post_office();
    game.actor(reader("a"));
    game.play(1);
    game.app.add_systems(Update, writes(1).run_if(run_once).before(SinewSystems));
    game.app.add_systems(Update, writes(2).run_if(run_once).after(SinewSystems));
    assert_eq!(game.play(3), "a1@2 a2@3");
}

#[test]
fn a_subscription_starts_at_the_next_message() {
    let mut game = post_office();
    game.write_message(Mail(0));
    game.actor(reader("a"));
    game.spawn_fiber(|cx| _ = cx.world().write_message(Mail(1)));
    game.actor(reader("b"));
    game.spawn_fiber(|cx| _ = cx.world().write_message(Mail(2)));
    assert_eq!(game.play(3), "a1@1 a2@2 b2@2");
}

#[test]
fn subscribing_again_at_once_skips_what_came_between() {
    let mut game = post_office();
    game.actor(|cx, me| {
        drop(cx.message_emitter::<Mail>().subscribe());
        cx.world().write_message(Mail(1));
        reader("a")(cx, me);
    });
    game.play(1);
    game.write_message(Mail(2));
    assert_eq!(game.play(1), "a2@2");
}

#[test]
fn a_paused_fiber_gets_messages_that_bevy_has_long_dropped() {
    let mut game = post_office();
    let entity = game.actor(reader("a"));
    game.play(1);
    game.entity_mut(entity).insert(Disabled);
    game.write_message(Mail(1));
    assert_eq!(game.play(5), "");
    assert!(game.resource::<Messages<Mail>>().is_empty());
    game.entity_mut(entity).remove::<Disabled>();
    assert_eq!(game.play(1), "a1@7");
}

#[test]
fn none_is_lost_while_a_run_condition_holds_every_phase_back() {
    #[derive(Resource)]
    struct Menu;
    let (mut game, playing) = (post_office(), || SinewSystems.run_if(not(resource_exists::<Menu>)));
    game.app.configure_sets(FixedUpdate, playing()).configure_sets(Update, playing());
    game.app.configure_sets(PostUpdate, playing()).configure_sets(Last, playing());
    game.actor(reader("a"));
    game.play(1);
    game.insert_resource(Menu);
    game.write_message(Mail(1));
    assert_eq!(game.play(5), "");
    game.remove_resource::<Menu>();
    assert_eq!(game.play(1), "a1@2");
}

#[test]
fn a_dropped_subscription_keeps_and_clones_nothing() {
    #[derive(Message)]
    struct Original(Arc<()>);
    impl Clone for Original {
        fn clone(&self) -> Self {
            std::mem::forget(self.0.clone());
            Self(self.0.clone())
        }
    }
    let (mut game, shared) = (Game::new(), Arc::new(()));
    game.app.add_message::<Original>();
    game.spawn_fiber(|cx| drop(cx.message_emitter::<Original>().subscribe()));
    game.play(1);
    game.write_message(Original(shared.clone()));
    game.play(5);
    assert_eq!(Arc::strong_count(&shared), 1);
}

#[test]
fn removing_the_message_type_tells_its_waiters() {
    let mut game = post_office();
    game.actor(reader("a"));
    game.play(1);
    game.remove_resource::<Messages<Mail>>();
    assert_eq!(game.play(1), "closed@2");
}

#[test]
fn an_unregistered_type_fails_the_fiber_with_the_remedy() {
    let mut game = Game::new();
    game.actor(reader("a"));
    game.play(1);
    let text = game.failures()[0].to_string();
    assert!(text.contains("Mail`: it is not registered; call `App::add_message`"), "{text}");
}
