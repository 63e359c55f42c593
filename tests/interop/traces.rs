//! A timeline for Perfetto, as another reader of JSON sees it.

use serde_json::Value;
use sinew::{Emitter, Options};

use crate::rig::Rig;

const AWKWARD: &str = "\"},{\\ <b>龍\n";
const AS_SHOWN: &str = "\"},{\\ <b>龍\\n";

/// A thief wakes a guard in frame 3, and each frame takes a second.
fn trace() -> Vec<Value> {
    let mut rig = Rig::new();
    rig.keep_history(100);
    let alarm = Emitter::named(AWKWARD);
    let heard = alarm.clone();
    let group = rig.root().child(AWKWARD);
    rig.spawn_with(Options::new().name(AWKWARD).group(&group), move |cx| cx.wait_for(heard));
    rig.spawn_with("thief", move |cx| (cx.wait_frames(2), alarm.fire(())));
    (0..4).for_each(|_| rig.step_by(1.0));

    let mut file = Vec::new();
    rig.history().write_trace(&mut file).unwrap();
    let mut file: Value = serde_json::from_slice(&file).unwrap();
    serde_json::from_value(file["traceEvents"].take()).unwrap()
}

fn find<'a>(trace: &'a [Value], key: &str, value: &str) -> &'a Value {
    trace.iter().find(|event| event[key].as_str().is_some_and(|it| it.contains(value))).unwrap()
}

/// The names of the process and the thread that an event is in.
fn lane<'a>(trace: &'a [Value], event: &Value) -> [&'a str; 2] {
    [("process_name", "pid"), ("thread_name", "tid")].map(|(kind, id)| {
        let name = trace.iter().find(|it| it["name"] == kind && it[id] == event[id]).unwrap();
        name["args"]["name"].as_str().unwrap()
    })
}

#[test]
fn a_wait_is_a_slice_on_its_fibers_track_under_its_group_and_names_stay_text() {
    let trace = trace();
    let wait = find(&trace, "name", &format!("waits for an emitter ({AS_SHOWN})"));
    assert_eq!(lane(&trace, wait), [AS_SHOWN; 2]);
    let seconds = ["ts", "dur"].map(|key| (wait[key].as_f64().unwrap() / 1e6).round());
    assert_eq!(seconds, [1.0, 2.0]);
}

#[test]
fn an_arrow_leads_from_the_waker_to_the_woken() {
    let trace = trace();
    let [tail, head] = ["s", "f"].map(|end| find(&trace, "ph", end));
    assert_eq!([lane(&trace, tail), lane(&trace, head)], [["root", "thief"], [AS_SHOWN; 2]]);
    assert!(tail["id"] == head["id"] && tail["ts"].as_f64() < head["ts"].as_f64());
}

#[test]
fn no_string_ends_with_the_pair_of_backslashes_that_hangs_perfetto() {
    let mut rig = Rig::new();
    rig.keep_history(100);
    rig.spawn_with("maps\\", |_| ());
    rig.step_by(1.0);
    let mut file = Vec::new();
    rig.history().write_trace(&mut file).unwrap();
    assert!(String::from_utf8(file).unwrap().contains(r#""name":"maps\u005c""#));
}

#[test]
fn a_full_disk_is_an_error() {
    assert!(Rig::new().history().write_trace(&mut [0; 9][..]).is_err());
}
