//! The last seconds, with a line for each fiber and a bar for each wait.

use std::ops::Range;
use std::time::Duration;

use egui::ecolor::Hsva;
use egui::{Align2, Color32, DragValue, FontId, Id, Label, Layout, Rect, ScrollArea, Sense, Ui};
use egui::{Visuals, vec2};

use super::{Filter, row_height};
use crate::history::{Event, History, Kind, Track};

const NAME_WIDTH: f32 = 240.0;

/// A bar that is narrower than this has no text.
const ROOM_FOR_TEXT: f32 = 40.0;

pub(super) struct Timeline {
    seconds: f64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { seconds: 5.0 }
    }
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, history: &History, filter: &Filter) {
        let seconds = DragValue::new(&mut self.seconds).range(0.1..=600.0).speed(0.05);
        ui.add(seconds.prefix("the last ").suffix(" s"));

        let mut tracks = history.tracks();
        let end = |track: &Track<'_>| track.slices.iter().map(|(span, _)| span.end).max();
        let now = tracks.iter().filter_map(end).max().unwrap_or_default();
        let window = now.as_secs_f64() - self.seconds..now.as_secs_f64();
        tracks.retain(|track| {
            end(track).is_some_and(|end| end.as_secs_f64() > window.start)
                && filter.admits(format_args!("{}: {}", track.group, track.fiber))
        });
        let area = ScrollArea::vertical().id_salt("timeline").auto_shrink(false);
        area.show_rows(ui, row_height(ui), tracks.len(), |ui, visible| {
            for track in &tracks[visible] {
                ui.horizontal(|ui| show_track(ui, track, &window));
            }
        });
    }
}

fn show_track(ui: &mut Ui, track: &Track<'_>, window: &Range<f64>) {
    let name = Label::new(format!("{}: {}", track.group, track.fiber)).truncate();
    let layout = Layout::left_to_right(egui::Align::Center);
    ui.allocate_ui_with_layout(vec2(NAME_WIDTH, row_height(ui)), layout, |ui| {
        ui.set_width(NAME_WIDTH);
        ui.add(name);
    });

    let size = vec2(ui.available_width(), row_height(ui));
    let (lane, response) = ui.allocate_exact_size(size, Sense::hover());
    let x = |time: Duration| {
        let share = (time.as_secs_f64() - window.start) / (window.end - window.start);
        lane.left() + lane.width() * share.max(0.0) as f32
    };
    let mut hovered = Vec::new();
    for (span, event) in &track.slices {
        if span.end.as_secs_f64() < window.start {
            continue;
        }
        let bar = Rect::from_x_y_ranges(x(span.start)..=x(span.end), lane.y_range());
        paint(ui, bar, event);
        if response.hover_pos().is_some_and(|pointer| bar.expand(2.0).contains(pointer)) {
            hovered.push(event);
        }
    }
    if !hovered.is_empty() {
        response.on_hover_ui_at_pointer(|ui| {
            hovered.iter().take(12).for_each(|event| _ = ui.label(event.to_string()));
        });
    }
}

fn paint(ui: &Ui, bar: Rect, event: &Event) {
    if event.kind() != Kind::Wait {
        let mark = Rect::from_x_y_ranges(bar.left() - 2.0..=bar.left(), bar.y_range());
        ui.painter().rect_filled(mark, 0.0, color_of(event.kind(), ui.visuals()));
        return;
    }
    // Waits at one line have one colour.
    let what = event.what().to_string();
    let hue = (Id::NULL.with(&what).value() % 360) as f32 / 360.0;
    ui.painter().rect_filled(bar.shrink2(vec2(0.0, 1.0)), 2.0, Hsva::new(hue, 0.6, 0.16, 1.0));
    if bar.width() >= ROOM_FOR_TEXT {
        let painter = ui.painter().with_clip_rect(bar.shrink2(vec2(3.0, 0.0)));
        let text = what.trim_start_matches("waits for ");
        let at = bar.left_center() + vec2(4.0, 0.0);
        painter.text(at, Align2::LEFT_CENTER, text, FontId::proportional(11.0), Color32::WHITE);
    }
}

pub(super) fn color_of(kind: Kind, visuals: &Visuals) -> Color32 {
    match kind {
        Kind::Failure => visuals.error_fg_color,
        Kind::Cancel => visuals.warn_fg_color,
        Kind::Transition => visuals.hyperlink_color,
        _ => visuals.text_color(),
    }
}
