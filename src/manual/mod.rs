//! The manual's chapters. It begins on [the front page](crate).

macro_rules! chapters {
    ($($name:ident: $file:literal,)+) => {$(
        pub mod $name {
            #![doc = include_str!($file)]
            #[allow(unused_imports, reason = "for the links")]
            use crate::*;
        }
    )+};
}

chapters! {
    _1_waits: "waits.md",
    _2_events_and_tasks: "events_and_tasks.md",
    _3_structure: "structure.md",
    _4_states: "states.md",
    _5_debugging: "debugging.md",
    _6_engines: "engines.md",
    _7_recipes: "recipes.md",
    _8_traps: "traps.md",
    glossary: "glossary.md",
}

#[cfg(feature = "save")]
chapters! {
    hot_reload: "hot_reload.md",
    rollback: "rollback.md",
}
