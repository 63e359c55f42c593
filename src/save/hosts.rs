//! Where scripts are registered, started, found, saved, loaded and reloaded.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::format::{Save, write};
use super::groups::AllGroups;
use super::journal::Journal;
use super::load::{load, reload, run_errands_of};
use super::registry::Registry;
use super::replay::{Cursor, Run};
use super::report::LoadReport;
use super::running::ScriptId;
use super::script::Script;
use super::value::encode;
use crate::error::Error;
use crate::scheduler::place::{GroupId, View};
use crate::scheduler::{Cx, Options, Scheduler, SchedulerRef, Spawner, Watch};

/// Scripts that can be [saved](crate::save).
impl<W: 'static> Scheduler<W> {
    /// Gives a script the name by which it is started, and by which a save knows it.
    ///
    /// If the name has a script already, this one replaces it for starts and loads from now on. Runs
    /// that are under way keep their code until [`reload_scripts`](Self::reload_scripts).
    pub fn register_script<A: DeserializeOwned + 'static>(
        &self,
        name: impl Into<Cow<'static, str>>,
        script: impl Fn(&mut Script<'_, '_, W>, A) + 'static,
    ) {
        Registry::of(self.runtime()).register(name.into(), Rc::new(script));
        if cfg!(feature = "subsecond_0_7") {
            run_errands_of(self);
        }
    }

    /// Says that a patch has removed the script of this name. A load or a reload drops its runs,
    /// without their cleanup, and lists them in its report. Whoever waits for one goes on.
    pub fn retire_script(&self, name: impl Into<Cow<'static, str>>) {
        Registry::of(self.runtime()).retire(name.into());
    }

    /// Saves every script, between ticks or phases. They go on undisturbed.
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if serde cannot write a part's result and read it back, and
    /// [`Error::Limit`] if the save would be [too large](crate::save#limits).
    pub fn save_scripts(&self) -> Result<Save, Error> {
        let view = View::of(self.runtime().kernel());
        let scripts = &Registry::of(self.runtime()).scripts;
        let all = scripts.all();
        let ids = all.values().map(|(_, fiber)| fiber.fiber().group_id());
        let used: BTreeSet<_> = ids.filter(|&id| id != GroupId::default()).collect();
        let groups =
            if used.is_empty() { AllGroups::default() } else { AllGroups::new(view, &all) };
        write(view, scripts, &groups.table(used))
    }

    /// Replaces every script with those of a save. Put the saved world in place first, and
    /// make any groups that the game pauses or scales.
    ///
    /// Nothing in the world changes. The old scripts are unwound without it, so their
    /// destructors run and their cleanups do not. Fibers that are not scripts go on.
    ///
    /// The report says what the load did about any [patches](crate::save#patches).
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if the save is damaged, is from a newer version, or does not fit the
    /// registered scripts; [`Error::Limit`] if there is no room for its fibers beside the old
    /// ones. The scheduler is then as it was.
    #[track_caller]
    pub fn load_scripts(&mut self, world: &mut W, save: &Save) -> Result<LoadReport, Error> {
        load(self, world, save, |_, _, _| None)
    }

    /// Moves every running script to the code that its name has now, by the rules for
    /// [patches](crate::save#patches). Each goes on from where it was. See
    /// [hot reload](crate::manual::hot_reload).
    ///
    /// Nothing in the world changes, and no cleanup runs. Each script keeps its id, its group, its
    /// unread events, its place among the other fibers, and whoever watches it.
    ///
    /// # Errors
    ///
    /// Those of a save and of a load. Every script then goes on in its old code.
    pub fn reload_scripts(&mut self, world: &mut W) -> Result<LoadReport, Error> {
        reload(self, world)
    }
}

/// Scripts that can be [saved](crate::save).
impl<W: 'static> SchedulerRef<W> {
    /// Spawns a registered script, as [`spawn`](crate::SchedulerRef::spawn) does a fiber.
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if there is no such script, or it takes another type of
    /// argument; [`Error::Limit`] if there is no room for a fiber. A debug build also
    /// refuses a [group](crate::save#groups) that a load could mistake for another.
    #[track_caller]
    pub fn start_script(
        &self,
        name: impl AsRef<str>,
        argument: impl Serialize,
    ) -> Result<ScriptId, Error> {
        self.start_script_with(Options::new(), name, argument)
    }

    /// Like [`start_script`](Self::start_script), with [`Options`]. They are saved,
    /// but for a name: the fiber has the script's.
    #[track_caller]
    pub fn start_script_with(
        &self,
        options: impl Into<Options>,
        name: impl AsRef<str>,
        argument: impl Serialize,
    ) -> Result<ScriptId, Error> {
        let options = options.into();
        let registry = Registry::of(self.runtime());
        let group = options.group.clone().or_else(|| self.callers_group());
        let argument = encode(&argument);
        let script = registry.prepare(
            self.runtime(),
            name.as_ref(),
            argument,
            group.as_ref(),
            options.stack_size,
        )?;
        let id = script.id;
        match registry.spawn(self.launch(options), Rc::new(script), None).take() {
            Some(Err(limit @ Error::Limit(_))) => Err(limit),
            _ => Ok(id),
        }
    }

    /// The fiber of a script, to wait for or to cancel, unless it has ended. It lasts through
    /// a reload. A load replaces the script, so ask again after one.
    pub fn script(&self, id: ScriptId) -> Option<Watch> {
        Registry::of(self.runtime()).scripts.find(id)
    }

    /// The runs of the script with this name that have not ended, oldest first.
    pub fn scripts_named(&self, name: &str) -> Vec<ScriptId> {
        let registry = Registry::of(self.runtime());
        let all = registry.scripts.all();
        all.values().filter(|it| it.0.name == name).map(|it| it.0.id).collect()
    }
}

/// Scripts that can be [saved](crate::save).
impl<W: 'static> Spawner<W> {
    /// See [`SchedulerRef::start_script`]. An error goes to the error handler.
    #[track_caller]
    pub fn start_script(&self, name: impl Into<String>, argument: impl Serialize) {
        self.start_script_with(Options::new(), name, argument);
    }

    /// Like [`start_script`](Self::start_script), with [`Options`].
    #[track_caller]
    pub fn start_script_with(
        &self,
        options: impl Into<Options>,
        name: impl Into<String>,
        argument: impl Serialize,
    ) {
        let options = options.into();
        let name = name.into();
        let argument = encode(&argument);
        let group = options.group.clone();
        let stack_size = options.stack_size;
        self.send(options, move |scheduler, options| {
            let launch = scheduler.launch(options);
            let registry = Registry::of(launch.runtime());
            match registry.prepare(launch.runtime(), &name, argument, group.as_ref(), stack_size) {
                Ok(script) => drop(registry.spawn(launch, Rc::new(script), None)),
                Err(refusal) => launch.fail(refusal),
            }
        });
    }
}

impl<W: 'static> Cx<'_, W> {
    /// Runs code that was written for a script, on this fiber. Nothing of it is saved, and its names
    /// are not checked. So a helper is written once, for scripts and plain fibers alike.
    ///
    /// ```
    /// fn toll(s: &mut sinew::save::Script<u32>, fee: u32) {
    ///     s.wait_seconds(1.0);
    ///     s.act("pay", |gold| *gold -= fee);
    /// }
    ///
    /// fn bridge(cx: &mut sinew::Cx<u32>) {
    ///     cx.run_unsaved(|s| toll(s, 5));
    /// }
    /// ```
    pub fn run_unsaved<T>(&mut self, body: impl FnOnce(&mut Script<'_, '_, W>) -> T) -> T {
        let run = Run::new(None);
        let journal = Journal::forgetful();
        let path = Cow::Borrowed("");
        body(&mut Script { cx: self, cursor: Cursor::new(&run, &journal, &path, 0) })
    }
}

/// Has the scheduler check names as a debug build does.
pub(crate) fn check_names<W: 'static>(scheduler: &Scheduler<W>) {
    Registry::of(scheduler.runtime()).scripts.are_tested.set(true);
}

/// The parts that have run since the last call. The scheduler must check names.
pub(crate) fn trace<W: 'static>(scheduler: &Scheduler<W>) -> Vec<String> {
    Registry::of(scheduler.runtime()).scripts.trace.replace(Some(Vec::new())).unwrap_or_default()
}
