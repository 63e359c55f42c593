use std::rc::Rc;

use sinew::Cx;

pub fn misuse(cx: &Cx<()>, count: Rc<u8>) {
    cx.background(move || *count);
}

fn main() {}
