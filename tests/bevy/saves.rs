//! Scripts that are saved and loaded, with their entities.

use std::collections::BTreeMap;

use bevy_ecs::entity::EntityHashMap;
use serde::{Deserialize, Serialize};
use sinew::save::{Save, Script};

use crate::game::*;

#[derive(Resource)]
struct File(Save);

#[derive(Message, Clone, Serialize, Deserialize)]
struct Picked(Entity);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Rang(u32);

#[derive(Serialize, Deserialize)]
enum Errand {
    Visit { friends: Vec<Option<Box<Entity>>>, by_name: BTreeMap<String, Entity>, fee: u64 },
}

fn name(world: &World, entity: Entity) -> String {
    world.get_entity(entity).map_or("nobody".into(), |it| it.get::<Name>().unwrap().to_string())
}

fn villager(s: &mut Script<World>, (me, friend): (Entity, Entity)) {
    let picked = s.inbox("picked", emitter::<Picked>);
    let rang = s.inbox("rang", emitter::<Rang>);
    let Errand::Visit { friends, by_name, fee } = s.act("plan", |_| Errand::Visit {
        friends: vec![None, Some(friend.into())],
        by_name: [("x".repeat(200), me)].into(),
        fee: me.to_bits(),
    });
    s.machine("day", friend, |s, host| {
        s.wait_frames(3);
        let Picked(apple) = s.receive("apple", &picked);
        let Rang(hour) = s.receive("bell", &rang);
        s.act("speak", |world| {
            let all = [me, **friends[1].as_ref().unwrap(), by_name[&"x".repeat(200)], host, apple];
            let names = all.map(|entity| name(world, entity)).join(",");
            say(world, format!("{names},{hour},{}", fee == me.to_bits()));
        });
        host
    });
}

/// It has had `unrelated` other entities first.
fn village(unrelated: usize) -> (Game, [Entity; 3]) {
    let mut game = Game::new();
    game.app
        .add_script("villager", villager)
        .add_script_message::<Picked>()
        .add_script_event::<Rang>();
    (0..unrelated).for_each(|_| _ = game.spawn(Name::new("stranger")));
    let entities = ["ann", "bob", "apple"].map(|name| game.spawn(Name::new(name)).id());
    (game, entities)
}

fn keep(world: &mut World, save: Result<Save, Error>) -> Result {
    world.insert_resource(File(save?));
    Ok(())
}

fn saved_village() -> (Save, [Entity; 3]) {
    let (mut game, [ann, bob, apple]) = village(0);
    game.entity_mut(ann).start_script("villager", bob);
    game.play(1);
    game.write_message(Picked(apple));
    game.trigger(Rang(9));
    game.save_scripts(keep);
    (game.remove_resource::<File>().unwrap().0, [ann, bob, apple])
}

fn load(game: &mut Game, save: Save, entities: impl IntoIterator<Item = (Entity, Entity)>) {
    let entities: EntityHashMap<_> = entities.into_iter().collect();
    game.commands().load_scripts(save, entities, |_, loaded| {
        assert_eq!(loaded, Ok(Default::default()));
        Ok(())
    });
    game.flush();
}

#[test]
fn every_entity_in_a_script_is_mapped_and_no_other_number() {
    let (save, old) = saved_village();
    let (mut game, new) = village(5);
    load(&mut game, save, old.into_iter().zip(new));
    assert_eq!(game.play(4), "ann,bob,ann,bob,apple,9,false");
}

#[test]
fn an_entity_that_is_not_mapped_is_mistaken_for_no_other() {
    let (save, old) = saved_village();
    let (mut game, new) = village(5);
    load(&mut game, save, [(old[0], new[0])]);
    assert_eq!(game.play(4), "ann,nobody,ann,nobody,nobody,9,false");
}

#[test]
fn a_loaded_script_ends_with_its_entity() {
    let (save, old) = saved_village();
    let (mut game, new) = village(5);
    load(&mut game, save.clone(), old.into_iter().zip(new));
    game.play(1);
    assert_eq!(game.scheduler().len(), 1);
    game.despawn(new[0]);
    game.play(1);
    assert_eq!(game.scheduler().len(), 0);

    load(&mut game, save, [(old[1], new[1])]);
    game.play(1);
    assert_eq!(game.scheduler().len(), 0);
}

#[test]
fn a_loaded_script_obeys_both_its_entity_and_its_group() {
    let start = || {
        let (game, entities) = village(0);
        let gameplay = game.app.root_group().child("gameplay");
        (game, entities, gameplay)
    };
    let (mut first, [ann, bob, _], gameplay) = start();
    first.entity_mut(ann).start_script_with(&gameplay, "villager", bob);
    first.play(1);
    first.save_scripts(keep);
    let save = &first.resource::<File>().0;
    for cancels_group in [true, false] {
        let (mut game, [_, _, new_ann], gameplay) = start();
        load(&mut game, save.clone(), [(ann, new_ann)]);
        if cancels_group {
            gameplay.cancel_fibers()
        } else {
            _ = game.despawn(new_ann)
        }
        assert_eq!(game.scheduler().len(), 1);
        game.play(1);
        assert_eq!(game.scheduler().len(), 0);
    }
}

#[test]
fn a_fiber_can_save_though_another_flushes_its_command() {
    let (mut game, [ann, bob, _]) = village(0);
    game.entity_mut(ann).start_script("villager", bob);
    game.spawn_fiber(|cx| cx.world().commands().save_scripts(keep));
    game.spawn_fiber(|cx| _ = cx.world().spawn_empty());
    game.play(1);
    assert!(game.resource::<File>().0.to_string().contains("script `villager`"));
}

#[test]
fn a_script_hears_events_after_a_level_reset_has_despawned_the_observers() {
    let (mut game, [ann, bob, apple]) = village(0);
    game.entity_mut(ann).start_script("villager", bob);
    let observers: Vec<_> = game.query_filtered::<Entity, With<Observer>>().iter(&game).collect();
    observers.into_iter().for_each(|observer| _ = game.despawn(observer));
    game.play(1);
    game.write_message(Picked(apple));
    game.trigger(Rang(7));
    assert_eq!(game.play(4), "ann,bob,ann,bob,apple,7,true");
}
