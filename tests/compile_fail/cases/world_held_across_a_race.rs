use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let world = cx.world();
    cx.race(|_| world.clear(), |_| ());
}

fn main() {}
