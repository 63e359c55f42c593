use sinew::Waiting;

pub fn misuse<'phase>(waiting: &mut Waiting<'phase, String>) -> &'phase String {
    waiting.world()
}

fn main() {}
