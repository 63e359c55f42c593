//! An inspector for egui 0.38. It needs the feature `egui_0_38`.
//!
//! Keep a [`Panel`], and show it in each frame, wherever you have a `Ui`:
//!
//! ```
//! # fn draw(context: &egui::Context, scheduler: &sinew::Scheduler<()>) {
//! let mut panel = sinew::egui_0_38::Panel::default();
//!
//! egui::Window::new("Fibers").show(context, |ui| panel.show(ui, scheduler));
//! # }
//! ```
//!
//! It uses only what any program can: [snapshots](crate::Snapshot::rows) and the
//! [history](crate::history). So its source is a start for a panel of your own.

mod timeline;
mod tree;

use std::fmt::{self, Display};

use egui::{Label, RichText, ScrollArea, TextEdit, Ui};
use timeline::Timeline;
use tree::Tree;

use crate::SchedulerRef;
use crate::history::History;

/// The size of the history that the panel turns on.
const EVENTS: usize = 65_536;

/// Shows a scheduler's fibers: their tree, a timeline of the last seconds, and a list of events.
///
/// The tree can pause a group or scale its time. Dropping the panel ends its pauses. When it is
/// first shown, it turns on a [history](SchedulerRef::keep_history) of 65,536 events, unless the
/// scheduler has recorded some.
#[derive(Default)]
pub struct Panel {
    view: View,
    filter: String,
    tree: Tree,
    timeline: Timeline,
    /// What is shown in place of the present history, so that it can be read.
    frozen: Option<History>,
    has_been_shown: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum View {
    #[default]
    Tree,
    Timeline,
    Events,
}

impl Panel {
    /// Draws the panel, and applies what the user does in it.
    pub fn show<W>(&mut self, ui: &mut Ui, scheduler: &SchedulerRef<W>) {
        let is_new = !std::mem::replace(&mut self.has_been_shown, true);
        if is_new && scheduler.history().events().is_empty() {
            scheduler.keep_history(EVENTS);
        }
        ui.horizontal(|ui| self.show_controls(ui, scheduler));
        ui.separator();

        let filter = Filter(self.filter.to_lowercase());
        if self.view == View::Tree {
            return self.tree.show(ui, &scheduler.snapshot(), &filter);
        }
        let present = self.frozen.is_none().then(|| scheduler.history());
        let history = self.frozen.as_ref().or(present.as_ref()).expect("one of them is there");
        match self.view {
            View::Timeline => self.timeline.show(ui, history, &filter),
            _ => show_events(ui, history, &filter),
        }
    }

    fn show_controls<W>(&mut self, ui: &mut Ui, scheduler: &SchedulerRef<W>) {
        ui.selectable_value(&mut self.view, View::Tree, "Tree");
        ui.selectable_value(&mut self.view, View::Timeline, "Timeline");
        ui.selectable_value(&mut self.view, View::Events, "Events");
        let label = ui.label("Filter");
        ui.add(TextEdit::singleline(&mut self.filter).desired_width(160.0)).labelled_by(label.id);
        let mut is_frozen = self.frozen.is_some();
        if self.view != View::Tree && ui.checkbox(&mut is_frozen, "Freeze").changed() {
            self.frozen = is_frozen.then(|| scheduler.history());
        }
        ui.weak(format!("frame {}, {} fibers", scheduler.frame(), scheduler.stats().live()));
    }
}

fn show_events(ui: &mut Ui, history: &History, filter: &Filter) {
    let events: Vec<_> = history.events().iter().filter(|event| filter.admits(event)).collect();
    let area = ScrollArea::both().id_salt("events").auto_shrink(false).stick_to_bottom(true);
    area.show_rows(ui, row_height(ui), events.len(), |ui, visible| {
        for event in &events[visible] {
            let color = timeline::color_of(event.kind(), ui.visuals());
            ui.horizontal(|ui| ui.add(line(RichText::new(event.to_string()).color(color))));
        }
    });
}

/// Text that a line must have, in lower case.
struct Filter(String);

impl Filter {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn admits(&self, line: impl Display) -> bool {
        self.is_empty() || line.to_string().to_lowercase().contains(&self.0)
    }
}

/// Every row has this height, so that only those in sight need be laid out.
fn row_height(ui: &Ui) -> f32 {
    ui.spacing().interact_size.y
}

fn line(text: RichText) -> Label {
    Label::new(text).extend()
}

impl fmt::Debug for Panel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Panel").field("filter", &self.filter).finish_non_exhaustive()
    }
}
