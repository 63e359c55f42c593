use sinew::Yielder;

pub fn misuse<'long: 'short, 'short>(y: Yielder<'long, (), u8>) -> Yielder<'short, (), u8> {
    y
}

fn main() {}
