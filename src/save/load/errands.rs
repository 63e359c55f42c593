//! What scripts need done before a phase runs: a reload that nobody calls for, and catching up.

use std::panic::Location;

use super::catch_up::catch_up;
use super::reload;
use crate::host::print;
use crate::label::{Excerpt, Label};
use crate::save::registry::Registry;
use crate::scheduler::Scheduler;
use crate::scheduler::place::View;

/// Has them seen to before the next phase; and with subsecond, before every one.
pub(in crate::save) fn run_errands_of<W: 'static>(scheduler: &Scheduler<W>) {
    scheduler.runtime().errand.set(Some(run_errands));
}

fn run_errands<W: 'static>(scheduler: &mut Scheduler<W>, world: &mut W) {
    let registry = Registry::of(scheduler.runtime());
    let patch = registry.take_patch();
    for name in patch.iter().flatten() {
        print(format_args!(
            "sinew: script `{}` keeps its code, since the patch does not have its function; a new \
             name or type of argument needs a restart",
            Excerpt(name)
        ));
    }
    let has_gone_back = registry.scripts.reloads.get() != registry.reloads.get();
    if patch.is_some() || has_gone_back {
        match reload(scheduler, world) {
            Ok(report) if patch.is_some() => {
                report.to_string().lines().for_each(|it| print(format_args!("sinew: reload {it}")));
            }
            Ok(_) => {}
            Err(refusal) => {
                registry.scripts.reloads.set(registry.reloads.get());
                let label = Label { name: Some("reload".into()), site: Location::caller() };
                View::of(scheduler.runtime().kernel()).report(label, scheduler.root(), refusal);
            }
        }
    }
    catch_up(scheduler, world);
    if !cfg!(feature = "subsecond_0_7") {
        scheduler.runtime().errand.set(None);
    }
}
