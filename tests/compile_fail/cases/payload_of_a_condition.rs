// Only an event has a payload.

fn main() {
    let mut machine = sinew::StateMachine::<(), u8>::new(0);
    machine.state(0);
    machine.from(0).when(|()| true).with_payload(|(), ()| ()).pop();
}
