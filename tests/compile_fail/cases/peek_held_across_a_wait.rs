use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let world = cx.peek();
    cx.wait_seconds(1.0);
    println!("{world}");
}

fn main() {}
