// This needs the feature `save`.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Bridge {
    takings: u32,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct SaveFile {
    bridges: Vec<(Entity, Bridge)>,
    scripts: Save,
}

fn toll(s: &mut Script<World>, (me, fee): (Entity, u32)) {
    s.wait_seconds(60.0);
    s.act("collect", |world| world.get_mut::<Bridge>(me).unwrap().takings += fee);
}

fn plugin(app: &mut App) {
    app.add_script("toll", toll);
}

fn new_game(mut commands: Commands) {
    commands.spawn(Bridge { takings: 0 }).start_script("toll", 5);
}

fn save(mut commands: Commands) {
    commands.save_scripts(|world, scripts| {
        let mut bridges = world.query::<(Entity, &Bridge)>();
        let bridges = bridges.iter(world).map(|(entity, &bridge)| (entity, bridge)).collect();
        world.insert_resource(SaveFile { bridges, scripts: scripts? }); // Or write it to disk.
        Ok(())
    });
}

fn load(mut commands: Commands, file: Res<SaveFile>, old: Query<Entity, With<Bridge>>) {
    old.iter().for_each(|bridge| commands.entity(bridge).despawn());
    let entities = file.bridges.iter().map(|&(saved, bridge)| (saved, commands.spawn(bridge).id()));
    let entities = entities.collect();
    commands.load_scripts(file.scripts.clone(), entities, |_, loaded| Ok(loaded.map(drop)?));
}
