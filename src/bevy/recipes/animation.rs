/// Plays a clip to its end. If the fiber is cancelled first, the clip stops.
fn play(cx: &mut Cx<World>, me: Entity, clip: AnimationNodeIndex) {
    cx.world().get_mut::<AnimationPlayer>(me).unwrap().start(clip);
    let cx = &mut cx.defer(|world| {
        if let Some(mut player) = world.get_mut::<AnimationPlayer>(me) {
            player.stop(clip);
        }
    });
    cx.wait_until(|world| {
        let playing = world.get::<AnimationPlayer>(me).and_then(|player| player.animation(clip));
        playing.is_none_or(ActiveAnimation::is_finished)
    });
}
