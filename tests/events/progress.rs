//! How far a job has come.

use sinew::Task;

#[test]
fn stages_weighted_a_fifth_and_four_fifths_add_up() {
    let (task, job) = Task::<()>::pending();
    let mut readings = Vec::new();
    for weight in [0.2, 0.8] {
        job.stage(weight);
        for fraction in [0.5, 1.0] {
            job.report(fraction);
            readings.push(task.progress());
        }
    }
    assert_eq!(readings, [0.1, 0.2, 0.6, 1.0]);
    assert!(!task.is_finished());
}

#[test]
fn with_no_stages_a_report_is_of_the_whole_job() {
    let (task, job) = Task::<()>::pending();
    assert_eq!(task.progress(), 0.0);
    job.report(0.25_f32);
    assert_eq!(task.progress(), 0.25);
    assert_eq!(format!("{job:?}"), "Completer(Job { progress: 0.25, abandoned: false })");
}

#[test]
fn beginning_a_stage_finishes_the_one_before() {
    let (task, job) = Task::<()>::pending();
    job.stage(0.25);
    job.report(0.5);
    job.stage(0.75);
    assert_eq!(task.progress(), 0.25);
}

#[test]
fn a_report_out_of_range_is_clamped_and_nan_is_zero() {
    let (task, job) = Task::<()>::pending();
    job.stage(0.5);
    let readings = [7.0, f64::NAN, f64::INFINITY, -1.0].map(|fraction| {
        job.report(fraction);
        task.progress()
    });
    assert_eq!(readings, [0.5, 0.0, 0.5, 0.0]);
}

#[test]
fn weights_that_add_up_to_too_much_read_as_one() {
    let (task, job) = Task::<()>::pending();
    (0..3).for_each(|_| job.stage(0.75));
    assert_eq!(task.progress(), 1.0);
}

#[test]
fn a_value_brings_it_to_one_and_a_failure_leaves_it_where_it_was() {
    let [(done, succeeds), (failed, fails)] = [(); 2].map(|()| Task::pending());
    succeeds.report(0.25);
    fails.report(0.25);
    succeeds.complete(());
    fails.fail("disk full");
    assert_eq!([done.progress(), failed.progress()], [1.0, 0.25]);
}
