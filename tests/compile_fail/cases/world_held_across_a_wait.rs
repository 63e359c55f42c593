use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let world = cx.world();
    cx.next_frame();
    world.clear();
}

fn main() {}
