// This needs the feature `save`. An `Entity` does not outlast a restart, so give a script
// an id of your own instead.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Gold(u32);

#[derive(Serialize, Deserialize)]
struct SaveFile(Gold, Save);

fn toll(s: &mut Script<World>, fee: u32) {
    s.wait_seconds(60.0);
    s.act("collect", |world| world.resource_mut::<Gold>().0 += fee);
}

fn plugin(app: &mut App) {
    app.init_resource::<Gold>();
    app.world().non_send::<Scheduler<World>>().register_script("toll", toll);
}

fn new_game(mut commands: Commands) {
    commands.start_script("toll", 5);
}

/// Run this and `load` from a system, not from a fiber.
fn save(world: &World) -> Result<SaveFile> {
    let scripts = world.non_send::<Scheduler<World>>().save_scripts()?;
    Ok(SaveFile(world.resource::<Gold>().clone(), scripts))
}

fn load(world: &mut World, SaveFile(gold, scripts): SaveFile) -> Result {
    let mut scheduler = world.remove_non_send::<Scheduler<World>>().ok_or("a fiber is running")?;
    let old = std::mem::replace(&mut *world.resource_mut::<Gold>(), gold);
    let loaded = scheduler.load_scripts(world, &scripts);
    world.insert_non_send(scheduler);
    loaded.inspect_err(|_| world.insert_resource(old))?;
    Ok(())
}
