fn haggle(s: &mut sinew::save::Script<u32>) {
    let mut fee = 0;
    s.act("haggle", |gold| fee = *gold / 10);
    s.act("pay", |gold| *gold -= fee);
}

fn main() {}
