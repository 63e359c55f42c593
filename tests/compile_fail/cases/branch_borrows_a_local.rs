use sinew::Cx;

pub fn misuse(cx: &mut Cx<()>) {
    let name = String::new();
    cx.branch(|_| name.len());
}

fn main() {}
