//! Saving and loading. The game saves its world, and Sinew saves where each script has got to.

use bevy::app::OnAppExitSystems;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use sinew::Fallible;
use sinew::bevy_0_20::SaveScripts;
use sinew::save::Save;

use crate::village::{Progress, Remark, Thing};
use crate::{Screen, storage};

#[derive(Clone, Serialize, Deserialize)]
pub struct SaveFile {
    progress: Progress,
    things: Vec<(Entity, Thing, Transform, Remark)>,
    scripts: Save,
}

/// What the menu can continue from.
#[derive(Resource, Default)]
pub struct LastSave(pub Option<SaveFile>);

/// However the player quits, the game is saved.
pub fn plugin(app: &mut App) {
    let save_on_exit = save.run_if(on_message::<AppExit>).run_if(in_state(Screen::Village));
    app.init_resource::<LastSave>().add_systems(Last, save_on_exit.in_set(OnAppExitSystems));
}

pub fn save(world: &mut World) {
    world.save_scripts(|world, scripts| {
        let mut things = world.query::<(Entity, &Thing, &Transform, &Remark)>();
        let things = things.iter(world);
        let file = SaveFile {
            progress: world.resource::<Progress>().clone(),
            things: things
                .map(|(id, &thing, &at, remark)| (id, thing, at, remark.clone()))
                .collect(),
            scripts: scripts?,
        };
        storage::write(&serde_json::to_string(&file)?)?;
        info!("Saved");
        world.insert_resource(LastSave(Some(file)));
        Ok(())
    });
}

pub fn read() -> Fallible<Option<SaveFile>> {
    Ok(storage::read()?.map(|text| serde_json::from_str(&text)).transpose()?)
}

pub fn load(world: &mut World, file: SaveFile) {
    world.insert_resource(file.progress);
    let respawn = |(id, thing, at, remark)| (id, world.spawn((thing, at, remark)).id());
    let entities = file.things.into_iter().map(respawn).collect();
    world.load_scripts(file.scripts, entities, |world, loaded| {
        if let Err(error) = loaded {
            error!("cannot continue from the save, which is left as it was: {error}");
            world.write_message(AppExit::error());
            return Ok(());
        }
        info!("Loaded");
        world.resource_mut::<NextState<Screen>>().set(Screen::Village);
        Ok(())
    });
}
