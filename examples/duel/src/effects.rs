//! What is only seen. It has a scheduler of its own, with plain fibers, which never goes back.

use sinew::{Cx, Scheduler};

use crate::game::Cue;

#[derive(Default)]
pub struct Screen {
    banner: String,
    /// Every banner that has been shown in full.
    pub shown: Vec<String>,
    pub cues: Vec<Cue>,
}

#[derive(Default)]
pub struct Effects {
    pub screen: Screen,
    scheduler: Scheduler<Screen>,
}

fn announce(cx: &mut Cx<Screen>, text: &str) {
    for letter in text.chars() {
        cx.world().banner.push(letter);
        cx.next_frame();
    }
    let screen = cx.world();
    screen.shown.push(std::mem::take(&mut screen.banner));
}

impl Effects {
    /// For a cue whose frame is certain. One that can be taken back, such as a spark, need not wait.
    pub fn show(&mut self, cue: Cue) {
        self.screen.cues.push(cue);
        if let Cue::RoundWon { by, health } = cue {
            let text = format!("{} wins with {health} health", ["left", "right"][by]);
            self.scheduler.spawn(move |cx| announce(cx, &text));
        }
    }

    /// Says whether anything is left to show.
    pub fn tick(&mut self) -> bool {
        self.scheduler.tick(&mut self.screen, 1.0 / 60.0);
        !self.scheduler.is_empty()
    }
}
