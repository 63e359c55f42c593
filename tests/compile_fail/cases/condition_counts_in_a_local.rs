fn patience(s: &mut sinew::save::Script<()>) {
    let mut looks = 0;
    s.wait_until("bored", move |()| {
        looks += 1;
        looks > 100
    });
}

fn main() {}
