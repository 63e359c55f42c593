//! The tree of groups and fibers, with a pause and a scale for each group.

use std::collections::HashSet;

use egui::{Button, DragValue, Id, RichText, ScrollArea, Ui};

use super::{Filter, line, row_height};
use crate::{Group, Pause, Snapshot, SnapshotRow};

/// Rows that are deeper than this are indented no further.
const DEEPEST: usize = 16;

#[derive(Default)]
pub(super) struct Tree {
    /// A group is known by its path, since holding it would keep it alive.
    collapsed: HashSet<Id>,
    pauses: Vec<(Group, Pause)>,
}

impl Tree {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, filter: &Filter) {
        self.pauses.retain(|(group, _)| !group.is_cancelled());
        let rows = self.rows(snapshot, filter);
        let area = ScrollArea::both().id_salt("tree").auto_shrink(false);
        area.show_rows(ui, row_height(ui), rows.len(), |ui, visible| {
            for &(row, path) in &rows[visible] {
                ui.horizontal(|ui| self.show_row(ui, row, path));
            }
        });
    }

    /// With a filter, those that match, and all that is around or inside them.
    fn rows<'a>(&self, snapshot: &'a Snapshot, filter: &Filter) -> Vec<(SnapshotRow<'a>, Id)> {
        let mut shown = Vec::new();
        let mut around = Vec::<Ancestor<'a>>::new();
        for row in snapshot.rows() {
            around.truncate(row.depth());
            let parent = around.last();
            let name = row.group().map(Group::name);
            let path = parent.map_or(Id::NULL, |parent| parent.path).with(name);
            let is_hidden = parent.is_some_and(|parent| parent.hides_children);
            let matches = !is_hidden && (parent.is_some_and(|it| it.matches) || filter.admits(row));
            let hides_children = is_hidden || (filter.is_empty() && self.collapsed.contains(&path));
            around.push(Ancestor { row, path, matches, hides_children, is_shown: false });
            if matches {
                let unshown = around.iter().rposition(|it| it.is_shown).map_or(0, |last| last + 1);
                for ancestor in &mut around[unshown..] {
                    ancestor.is_shown = true;
                    shown.push((ancestor.row, ancestor.path));
                }
            }
        }
        shown
    }

    fn show_row(&mut self, ui: &mut Ui, row: SnapshotRow<'_>, path: Id) {
        ui.add_space(ui.spacing().indent * row.depth().min(DEEPEST) as f32);
        let text = row.to_string();
        let Some(group) = row.group() else {
            let is_stuck = text.contains(" [stuck: ");
            let color =
                if is_stuck { ui.visuals().error_fg_color } else { ui.visuals().text_color() };
            ui.add(line(RichText::new(text).color(color)));
            return;
        };

        let is_collapsed = self.collapsed.contains(&path);
        let title =
            RichText::new(format!("{} {text}", if is_collapsed { "+" } else { "-" })).strong();
        if ui.add(Button::new(title).frame(false)).clicked() && !self.collapsed.remove(&path) {
            self.collapsed.insert(path);
        }
        let mut is_paused = self.pauses.iter().any(|(paused, _)| paused == group);
        if ui.toggle_value(&mut is_paused, "Pause").changed() {
            self.pauses.retain(|(paused, _)| paused != group);
            self.pauses.extend(is_paused.then(|| (group.clone(), group.pause())));
        }
        let mut scale = group.time_scale();
        let drag = DragValue::new(&mut scale).speed(0.02).prefix("time x").range(0.0..=100.0);
        if ui.add(drag.clamp_existing_to_range(false)).changed() && scale.is_finite() {
            group.set_time_scale(scale);
        }
    }
}

/// A row, while those inside it are looked at.
struct Ancestor<'a> {
    row: SnapshotRow<'a>,
    path: Id,
    matches: bool,
    hides_children: bool,
    is_shown: bool,
}
