use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let guard = cx.defer(String::clear);
    let world = guard.peek();
    drop(guard);
    println!("{world}");
}

fn main() {}
