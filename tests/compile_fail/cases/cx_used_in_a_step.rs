use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    cx.tween(1.0, |_, _| println!("{}", cx.peek()));
}

fn main() {}
