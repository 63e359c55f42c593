//! The spans of the `tracing` feature.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock, Mutex};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber, info};

use crate::idle;
use crate::rig::{Rig, note};

/// Logs `<name` on entering a span, `>` on leaving it, and each event's message.
struct Recorder {
    level: LevelFilter,
    /// Indexed by id, less one.
    spans: Mutex<Vec<String>>,
    /// The field of a span to log.
    field: &'static str,
    log: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    fn new(level: LevelFilter, field: &'static str) -> Self {
        Self { level, spans: Mutex::default(), field, log: Arc::default() }
    }

    /// Runs `test` with this as the thread's subscriber, and gives the log.
    fn run(self, test: impl FnOnce(&mut Rig)) -> String {
        // While there is only one subscriber, tracing lets any thread that has
        // none switch a span off for all. A silent second one prevents that.
        static SILENT: LazyLock<Dispatch> =
            LazyLock::new(|| Recorder::new(LevelFilter::OFF, "").into());
        LazyLock::force(&SILENT);
        let (mut rig, log) = (Rig::new(), self.log.clone());
        tracing::subscriber::with_default(self, || test(&mut rig));
        log.lock().unwrap().join(" ")
    }

    fn say(&self, text: String) {
        self.log.lock().unwrap().push(text);
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() <= self.level
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }

    fn new_span(&self, span: &Attributes) -> Id {
        assert_eq!(span.metadata().name(), "fiber");
        let mut text = String::new();
        span.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == self.field {
                text = format!("{value:?}");
            }
        });
        assert_ne!(text, "cursed", "the subscriber fails");
        let mut spans = self.spans.lock().unwrap();
        spans.push(text);
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, id: &Id) {
        self.say(format!("<{}", self.spans.lock().unwrap()[id.into_u64() as usize - 1]));
    }

    fn exit(&self, _: &Id) {
        self.say(">".into());
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, message: &dyn Debug| self.say(format!("{message:?}")));
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

fn trace(test: impl FnOnce(&mut Rig)) -> String {
    Recorder::new(LevelFilter::INFO, "name").run(test)
}

#[test]
fn each_resume_is_a_span_that_holds_the_fibers_logs_and_ends_at_its_wait() {
    let log = trace(|rig| {
        rig.spawn_with("a", |cx| (info!("one"), cx.wait_frames(5), info!("two")));
        rig.spawn(|_| info!("other"));
        rig.step();
        info!("host");
        rig.run_out();
    });
    assert_eq!(log, "<a one > <unnamed other > host <a two >");
}

#[test]
fn a_span_bears_the_spawn_site() {
    let log = Recorder::new(LevelFilter::INFO, "spawned_at").run(|rig| {
        rig.spawn(|_| ());
        rig.step();
    });
    assert!(log.starts_with(&format!("<{}:{}:", file!(), line!() - 3)), "{log}");
}

#[test]
fn a_name_is_escaped() {
    assert_eq!(trace(|rig| (rig.spawn_with("a\nb", |_| ()), rig.step()).1), r"<a\nb >");
}

#[test]
fn a_condition_is_tested_in_its_fibers_span() {
    let log = trace(|rig| {
        rig.spawn_with("a", |cx| cx.wait_until(|_| (info!("test"), false).1));
        rig.steps(2);
    });
    assert_eq!(log, "<a test > <a test >");
}

#[test]
fn cleanup_runs_in_the_span_of_the_fiber_that_is_unwound() {
    let log = trace(|rig| {
        let crew = rig.root().child("crew");
        let options = sinew::Options::new().name("victim").group(&crew);
        rig.spawn_with(options, |cx| idle(&mut cx.defer(|_| info!("cleanup"))));
        rig.spawn_with("killer", move |cx| cx.cancel_now(&crew));
        rig.step();
    });
    assert_eq!(log, "<victim > <killer <victim cleanup > >");
}

#[test]
fn a_panic_closes_its_span() {
    let log = trace(|rig| {
        rig.spawn_with("a", |_| panic!("fell"));
        rig.spawn_with("b", |_| ());
        rig.step();
        assert_eq!(rig.failures().len(), 1);
    });
    assert_eq!(log, "<a > <b >");
}

#[test]
fn spans_go_on_while_slow_fibers_are_watched() {
    let log = trace(|rig| {
        rig.report_slow_fibers(86_400.0);
        rig.spawn_with("a", |_| ());
        rig.step();
    });
    assert_eq!(log, "<a >");
}

#[test]
fn a_subscriber_that_wants_only_warnings_gets_no_spans() {
    let log = Recorder::new(LevelFilter::WARN, "name").run(|rig| {
        rig.spawn(|_| tracing::warn!("low"));
        rig.step();
    });
    assert_eq!(log, "low");
}

#[test]
fn a_subscriber_that_panics_does_not_cost_the_fiber_its_turn() {
    trace(|rig| {
        rig.spawn_with("cursed", |cx| note(cx, "ran"));
        rig.step();
        assert_eq!(rig.log(), "ran@1");
    });
}
