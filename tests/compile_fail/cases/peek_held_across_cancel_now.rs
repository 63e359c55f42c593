use sinew::{Cx, Group};

pub fn misuse(cx: &mut Cx<String>, group: &Group) {
    let world = cx.peek();
    cx.cancel_now(group);
    println!("{world}");
}

fn main() {}
