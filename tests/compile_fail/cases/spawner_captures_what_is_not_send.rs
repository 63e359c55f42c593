use std::rc::Rc;

use sinew::Spawner;

pub fn misuse(spawner: &Spawner<u8>, count: Rc<u8>) {
    spawner.spawn(move |cx| *cx.world() = *count);
}

fn main() {}
