use sinew::Cx;

pub fn misuse(cx: &mut Cx<()>) {
    let name = String::new();
    let arms = cx.arm(|_| name.len());
    drop(name);
    arms.all();
}

fn main() {}
