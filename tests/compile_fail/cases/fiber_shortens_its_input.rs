use sinew::Fiber;

pub fn misuse<'a>(fiber: Fiber<&'static str, (), ()>) -> Fiber<&'a str, (), ()> {
    fiber
}

fn main() {}
