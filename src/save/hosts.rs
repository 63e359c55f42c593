//! Where scripts are registered, started, found, saved and loaded.

use std::borrow::Cow;
use std::panic::Location;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::envelope::Save;
use super::registry::Registry;
use super::roster::ScriptId;
use super::script::Script;
use super::value::encode;
use super::{load, store};
use crate::error::Error;
use crate::scheduler::place::Survey;
use crate::scheduler::{Cx, Options, Scheduler, Spawner, Watch};

/// Scripts that can be [saved](crate::save).
impl<W: 'static> Scheduler<W> {
    /// Gives a script the name by which it is started, and by which a save knows it.
    ///
    /// # Panics
    ///
    /// If that name has a script already.
    #[track_caller]
    pub fn register_script<A: DeserializeOwned + 'static>(
        &self,
        name: impl Into<Cow<'static, str>>,
        script: impl Fn(&mut Script<'_, '_, W>, A) + 'static,
    ) {
        Registry::of(self.runtime()).register(name.into(), script);
    }

    /// Saves every script, between ticks. They go on undisturbed.
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if serde could not write a part's result, and [`Error::Limit`] if
    /// the save would be too large.
    pub fn save_scripts(&self) -> Result<Save, Error> {
        store::save(Survey::of(self.runtime().kernel()), &Registry::of(self.runtime()).roster)
    }

    /// Replaces every script with those of a save. Put the saved world in place first, and
    /// make any groups that the game pauses or scales.
    ///
    /// Nothing in the world changes. The old scripts are unwound without it, so their
    /// destructors run and their cleanups do not. Fibers that are not scripts go on.
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if the save is damaged, is from a newer version, or does not fit the
    /// registered scripts; [`Error::Limit`] if there is no room for its fibers beside the old
    /// ones. The scheduler is then as it was.
    #[track_caller]
    pub fn load_scripts(&mut self, world: &mut W, save: &Save) -> Result<(), Error> {
        load::load(self, world, save)
    }
}

macro_rules! starts_and_finds_scripts {
    ($host:ty) => {
        /// Scripts that can be [saved](crate::save).
        impl<W: 'static> $host {
            /// Spawns a registered script, as [`spawn`](crate::SchedulerRef::spawn) does a fiber.
            ///
            /// # Errors
            ///
            /// [`Error::Script`] if there is no such script, or it takes another type of
            /// argument; [`Error::Limit`] if there is no room for a fiber.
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
                let (options, registry) = (options.into(), Registry::of(self.runtime()));
                let (sheet, body) =
                    registry.prepare(name.as_ref(), encode(&argument), options.stack_size)?;
                let id = sheet.id;
                match registry.spawn(self.launch(options), sheet, body, None).take() {
                    Some(Err(limit @ Error::Limit(_))) => Err(limit),
                    _ => Ok(id),
                }
            }

            /// The fiber of a script, to wait for or to cancel, unless it has ended. A load
            /// gives each script a new fiber, so ask again after one.
            pub fn script(&self, id: ScriptId) -> Option<Watch> {
                Registry::of(self.runtime()).roster.find(id)
            }

            /// The runs of the script with this name that have not ended, oldest first.
            pub fn scripts_named(&self, name: &str) -> Vec<ScriptId> {
                let registry = Registry::of(self.runtime());
                let live = registry.roster.live();
                live.values().filter(|it| it.0.name == name).map(|it| it.0.id).collect()
            }
        }
    };
}

starts_and_finds_scripts!(Scheduler<W>);
starts_and_finds_scripts!(Cx<'_, W>);

/// Scripts that can be [saved](crate::save).
impl<W: 'static> Spawner<W> {
    /// See [`Scheduler::start_script`]. An error goes to the error handler.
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
        let (options, name, argument) = (options.into(), name.into(), encode(&argument));
        let stack_size = options.stack_size;
        self.request(options, move |launch| {
            let registry = Registry::of(launch.runtime());
            match registry.prepare(&name, argument, stack_size) {
                Ok((sheet, body)) => drop(registry.spawn(launch, sheet, body, None)),
                Err(refusal) => drop(launch.with_stack(|_| Err::<(), _>(refusal))),
            }
        });
    }
}

/// Other scripts.
impl<W: 'static> Script<'_, '_, W> {
    /// Starts another script, in this one's group and phase, that may outlive it. This is an
    /// [`act`](Self::act) with that script's name. If it cannot be started, this one fails.
    #[track_caller]
    pub fn start_script(&mut self, name: impl AsRef<str>, argument: impl Serialize) -> ScriptId {
        let (name, options) = (name.as_ref(), Options::new().spawn_site(Location::caller()));
        self.at_once(name, |script| {
            let (cx, cursor) = script.parts();
            cx.start_script_with(options, name, argument)
                .unwrap_or_else(|why| cursor.fail(name, why))
        })
    }
}
