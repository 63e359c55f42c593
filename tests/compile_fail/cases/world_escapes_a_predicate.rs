use sinew::Cx;

pub fn misuse(cx: &mut Cx<String>) {
    let mut kept = None;
    cx.wait_until(|world| {
        kept = Some(world);
        false
    });
}

fn main() {}
