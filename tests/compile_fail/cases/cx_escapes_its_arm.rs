use std::fmt::Debug;

use sinew::Cx;

pub fn misuse(cx: &mut Cx<()>) {
    let mut kept = None;
    cx.race(|arm| kept = Some(arm as &dyn Debug), |_| ());
}

fn main() {}
