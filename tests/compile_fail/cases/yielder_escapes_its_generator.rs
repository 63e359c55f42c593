use std::fmt::Debug;

use sinew::Generator;

pub fn misuse() {
    let mut kept = None;
    Generator::<u8>::scoped(|y| kept = Some(y as &dyn Debug), |_| ());
}

fn main() {}
