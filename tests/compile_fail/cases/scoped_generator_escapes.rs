use sinew::Generator;

pub fn misuse() {
    let name = String::new();
    let mut kept = None;
    Generator::scoped(|y| y.yield_(name.len()), |items| kept = Some(items));
}

fn main() {}
