use sinew::Generator;

pub fn misuse() {
    Generator::scoped(
        |y| {
            let name = String::new();
            y.yield_(&name);
        },
        |items| items.count(),
    );
}

fn main() {}
