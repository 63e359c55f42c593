use sinew::Generator;

pub fn misuse() -> Generator<usize> {
    let name = String::new();
    Generator::new(|y| y.yield_(name.len()))
}

fn main() {}
