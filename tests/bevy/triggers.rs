//! Messages and events as triggers.

use sinew::{Reaction, StateMachine};

use crate::game::*;

#[derive(Message, Event, Clone)]
struct Signal;

#[derive(EntityEvent, Clone)]
struct Poke(Entity);

type Source = fn(&mut Cx<World>) -> sinew::Emitter<Signal>;

/// The log of `script`, if the signal comes after frame 3, as a message and as an event.
fn signalled(script: fn(&mut Cx<World>, &sinew::Emitter<Signal>)) -> String {
    let sources: [Source; 2] = [|cx| cx.message_emitter(), |cx| cx.event_emitter::<Signal>()];
    let [message, event] = sources.map(|source| {
        let mut game = Game::new();
        game.app.add_message::<Signal>();
        game.spawn_fiber(move |cx| {
            let signal = source(cx);
            // Nobody listens to it meanwhile.
            cx.wait_frames(2);
            script(cx, &signal);
            note(cx, "end");
        });
        game.play(3);
        game.write_message(Signal);
        game.trigger(Signal);
        game.play(3)
    });
    assert_eq!(message, event);
    message
}

#[test]
fn they_cancel_interrupt_skip_and_change_states() {
    assert_eq!(signalled(|cx, signal| _ = cx.cancel_on(signal, |cx| cx.wait_frames(99))), "end@4");
    assert_eq!(signalled(|cx, signal| cx.skippable(signal, |cx| cx.wait_frames(99))), "end@4");
    let interrupted = signalled(|cx, signal| {
        cx.interruptible(signal, |cx| cx.wait_frames(99), |_, _| Reaction::Abandon);
    });
    let changed = signalled(|cx, signal| {
        let mut machine = StateMachine::new(());
        machine.state(());
        machine.from(()).on(signal).pop();
        machine.run(cx);
    });
    assert_eq!([interrupted, changed], ["end@4"; 2]);
}

#[test]
fn an_emitter_on_an_entity_does_not_keep_subscribers_from_its_end() {
    let mut game = Game::new();
    let target = game.spawn_empty().id();
    game.spawn_fiber(move |cx| {
        let (poke, pokes) = (cx.event_emitter_on::<Poke>(target), cx.events_on::<Poke>(target));
        while cx.wait_for(&pokes).is_ok() {}
        note(cx, poke.firings());
    });
    game.play(1);
    game.trigger(Poke(target));
    game.despawn(target);
    assert_eq!(game.play(1), "1@2");
}
