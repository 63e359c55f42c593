use sinew::Generator;

pub fn misuse() {
    let name = String::new();
    Generator::scoped(
        |y| y.yield_(name.len()),
        |items| {
            drop(name);
            items.count()
        },
    );
}

fn main() {}
