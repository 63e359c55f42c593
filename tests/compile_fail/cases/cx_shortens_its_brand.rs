use sinew::Cx;

pub fn misuse<'long: 'short, 'short>(cx: Cx<'long, ()>) -> Cx<'short, ()> {
    cx
}

fn main() {}
