/// Loads an asset, and waits for it and all that it needs.
fn load<A: Asset>(cx: &mut Cx<World>, path: &'static str) -> Result<Handle<A>> {
    let assets = cx.peek().resource::<AssetServer>().clone();
    let handle = assets.load(path);
    cx.each_frame(|_, _| match assets.recursive_dependency_load_state(&handle) {
        RecursiveDependencyLoadState::Loaded => Some(Ok(())),
        RecursiveDependencyLoadState::Failed(error) => Some(Err(error)),
        _ => None,
    })?;
    Ok(handle)
}
