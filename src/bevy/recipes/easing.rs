/// Any of Bevy's curves will do.
fn slide(cx: &mut Cx<World>, me: Entity, to: Vec3, seconds: f32) {
    let from = cx.peek().get::<Transform>(me).unwrap().translation;
    let curve = EasingCurve::new(from, to, EaseFunction::QuadraticInOut);
    cx.tween(seconds, |world, t| {
        world.get_mut::<Transform>(me).unwrap().translation = curve.sample_clamped(t);
    });
}

/// To repeat is a loop, and ping-pong is a loop of two. Spawn it with `Options::carry_time`, so
/// that each tween begins where the last should have ended, and the beat does not drift.
fn bob(cx: &mut Cx<World>, me: Entity) {
    loop {
        slide(cx, me, Vec3::Y, 0.6);
        slide(cx, me, Vec3::ZERO, 0.6);
    }
}
