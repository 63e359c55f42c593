//! A machine as a Mermaid diagram.

use std::fmt;

use sinew::{Emitter, Latch, StateMachine};

use crate::rig::World;
use crate::{A, B, C, Machine};

#[test]
fn it_has_every_state_and_every_kind_of_transition() {
    fn is_tired(_: &World) -> bool {
        true
    }
    let mut machine = Machine::new(B);
    [A, B, C].into_iter().for_each(|key| _ = machine.state(key));
    machine.from(A).when(is_tired).go_to(B);
    machine.from(B).on(&Emitter::<()>::named("escape")).push(C);
    machine.from(C).on_stop().pop();
    machine.from_any().on_event(&Latch::<()>::named("death")).reset_to(A);
    let line = line!() + 1;
    machine.from(C).when(|_| false).go_to(A);

    let file = file!().replace('\\', "#92;");
    let expected = format!(
        r#"stateDiagram-v2
    state "A" as s0
    state "B" as s1
    state "C" as s2
    [*] --> s1
    s0 --> s1: when is_tired
    s1 --> s2: on escape, push
    s2 --> [*]: on stop, pop
    s2 --> s0: when {file}#58;{line}
    state "any state" as any
    any --> s0: on death, reset
"#
    );
    assert_eq!(machine.diagram().to_string(), expected);
}

#[test]
fn names_stay_text() {
    #[derive(Clone, Copy, PartialEq)]
    struct Awkward;
    impl fmt::Debug for Awkward {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("\"<b>_é_\ndirection LR")
        }
    }
    let mut machine = StateMachine::<World, _>::new(Awkward);
    machine.state(Awkward);
    let expected = r##"state "#34;#60;b#62;#95;é_#92;n#100;irection LR" as s0"##;
    assert_eq!(machine.diagram().to_string().lines().nth(1).unwrap().trim(), expected);
}
