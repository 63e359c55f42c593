//! The scheduler's totals, as Bevy's diagnostics.

use bevy_app::{App, Last, Plugin};
use bevy_diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy_ecs::prelude::*;

use super::plugin::SinewSystems;
use crate::{Scheduler, Stats};

/// Records the scheduler's [`Stats`] in each frame, for `LogDiagnosticsPlugin` or an overlay.
#[derive(Clone, Copy, Debug, Default)]
pub struct SinewDiagnosticsPlugin;

impl SinewDiagnosticsPlugin {
    /// How many fibers are alive.
    pub const FIBERS: DiagnosticPath = DiagnosticPath::const_new("sinew/fibers");
    /// How many times a fiber was resumed in the frame.
    pub const RESUMED: DiagnosticPath = DiagnosticPath::const_new("sinew/resumed");
    /// How many timers are counting down.
    pub const TIMERS: DiagnosticPath = DiagnosticPath::const_new("sinew/timers");
    /// How many groups there are.
    pub const GROUPS: DiagnosticPath = DiagnosticPath::const_new("sinew/groups");
}

type Total = fn(&Stats) -> f64;

const TOTALS: [(DiagnosticPath, Total); 4] = [
    (SinewDiagnosticsPlugin::FIBERS, |stats| stats.live() as f64),
    (SinewDiagnosticsPlugin::RESUMED, |stats| stats.resumed() as f64),
    (SinewDiagnosticsPlugin::TIMERS, |stats| stats.timers() as f64),
    (SinewDiagnosticsPlugin::GROUPS, |stats| stats.groups() as f64),
];

impl Plugin for SinewDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for (path, _) in TOTALS {
            app.register_diagnostic(Diagnostic::new(path));
        }
        app.add_systems(Last, measure.after(SinewSystems));
    }
}

fn measure(scheduler: If<NonSend<Scheduler<World>>>, mut diagnostics: Diagnostics) {
    let stats = scheduler.stats();
    for (path, total) in TOTALS {
        diagnostics.add_measurement(&path, || total(&stats));
    }
}
