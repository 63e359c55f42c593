use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let mut kept = None;
    cx.tween(1.0, |world, _| kept = Some(world));
}

fn main() {}
