//! Failures in an app that has no handler of Sinew's own.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::error::Severity;

use crate::game::*;

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, SinewPlugin));
    app
}

thread_local!(static HEARD: RefCell<Vec<BevyError>> = const { RefCell::new(Vec::new()) });

/// What Bevy's handler hears in the first frame.
fn heard(spawn: impl FnOnce(&mut World)) -> Vec<BevyError> {
    let mut app = app();
    app.set_error_handler(|error, _| HEARD.with_borrow_mut(|heard| heard.push(error)));
    spawn(app.world_mut());
    app.update();
    HEARD.take()
}

#[test]
fn bevys_handler_hears_each_kind_with_its_severity_and_its_fiber() {
    let heard = heard(|world| {
        world.spawn_fiber_with("one", |_| panic!("oops"));
        world.spawn_fiber_with("two", |cx| cx.report("oops"));
        world.spawn_fallible_fiber("three", |_| Err(BevyError::warning("oops")));
    });
    let severities: Vec<_> = heard.iter().map(BevyError::severity).collect();
    assert_eq!(severities, [Severity::Panic, Severity::Error, Severity::Warning]);
    for (error, name) in heard.iter().zip(["`one`", "`two`", "`three`"]) {
        assert!(error.to_string().contains(name) && error.to_string().contains("oops"), "{error}");
    }
}

#[test]
fn a_script_uses_bevys_result_and_its_error_keeps_its_type() {
    fn parse() -> Result<u8> {
        Ok("many".parse()?)
    }
    let heard = heard(|world| {
        world.spawn_empty().spawn_fallible_fiber("parser", |cx, _| {
            cx.timeout(1.0, |_| ())?;
            parse().map(drop)
        });
    });
    assert!(heard[0].is::<std::num::ParseIntError>());
}

#[test]
fn by_default_a_panic_or_a_failing_observer_ends_the_app() {
    #[derive(Event)]
    struct Boom;

    let scripts: [fn(&mut Cx<World>); 2] = [|_| panic!("oops"), |cx| cx.world().trigger(Boom)];
    for script in scripts {
        let mut app = app();
        app.add_observer(|_: On<Boom>| -> Result { Err("oops".into()) });
        app.world_mut().spawn_fiber(script);
        assert!(catch_unwind(AssertUnwindSafe(|| app.update())).is_err());
    }
}
