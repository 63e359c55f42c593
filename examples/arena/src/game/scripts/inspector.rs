//! The live view of every fiber. It is outside the screens, so it works during a pause.

use sinew::Cx;

use crate::game::World;

pub fn inspect(cx: &mut Cx<World>) {
    let toggle = cx.peek().buttons.inspect.clone();
    loop {
        cx.wait_for(&toggle);
        cx.cancel_on(&toggle, refresh);
        cx.world().inspector = None;
    }
}

fn refresh(cx: &mut Cx<World>) {
    loop {
        cx.world().inspector = Some(cx.snapshot().to_string());
        cx.wait_realtime(0.25);
    }
}
