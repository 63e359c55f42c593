use sinew::Cx;

pub fn misuse<'long: 'short, 'short>(a: &mut Cx<'long, ()>, b: &mut Cx<'short, ()>) {
    std::mem::swap(a, b);
}

fn main() {}
