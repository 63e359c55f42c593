use sinew::Yielder;

pub fn misuse<'long: 'short, 'short>(
    a: &mut Yielder<'long, (), u8>,
    b: &mut Yielder<'short, (), u8>,
) {
    std::mem::swap(a, b);
}

fn main() {}
