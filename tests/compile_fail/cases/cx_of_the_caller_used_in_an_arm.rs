use sinew::Cx;

pub fn misuse(cx: &mut Cx<()>) {
    cx.race(|_| cx.frame(), |_| ());
}

fn main() {}
