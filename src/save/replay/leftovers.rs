//! What becomes of the records that replay did not come to.

use crate::label::Excerpt;
use crate::save::journal::{Past, Saved, SavedPart, Use, nameless};
use crate::save::report::LoadReport;

/// For an attempt in which every arm has stopped. Reports the records that are left and keeps the
/// finished ones, or says why the load must be refused.
pub(in crate::save) fn settle(
    past: &Past,
    path: &str,
    report: &mut LoadReport,
) -> Result<(), String> {
    let is_done = |record: &Saved| {
        record.used == Use::Taken && !matches!(record.part, SavedPart::Section { .. })
    };
    if past.records().iter().all(is_done) {
        past.clear();
        return Ok(());
    }
    let records = past.records();
    let is_missed = |record: &&Saved| {
        matches!(record.used, Use::None | Use::WantedByLoser) && past.is_wanted(record.arm)
    };
    let is_bookmark = |record: &&Saved| {
        record.suspension.is_some() || matches!(record.part, SavedPart::Section { .. })
    };
    let path_to = |record: &Saved| format!("{path} / {}", record.display_name());
    let mut bookmarks = records.iter().filter(is_missed).filter(is_bookmark);
    report.moved_on.extend(bookmarks.clone().map(path_to));
    if let Some(record) = bookmarks.clone().find(|it| nameless::kind(&it.name).is_some()) {
        return Err(format!(
            "script `{}`, part `{}`: the save is of version 1, and was made in one that the script \
             does not come to; such a save counts them, so keep as many as there were",
            Excerpt(path),
            Excerpt(&record.display_name())
        ));
    }
    let bookmark = bookmarks.next();

    for record in records.iter() {
        if let (SavedPart::Section { past, .. }, Use::Taken) = (&record.part, record.used) {
            settle(past, &path_to(record), report)?;
        }
        if !is_missed(&record) {
            continue;
        }
        if let Some(cause) = objection(past, record, bookmark) {
            let name = record.display_name();
            return Err(format!("script `{}`, part `{}`: {cause}", Excerpt(path), Excerpt(&name)));
        }
        if record.is_over() {
            report.ignored.push(path_to(record));
        }
    }
    drop(records);
    past.keep_leftovers();
    Ok(())
}

/// Why the script cannot go on without having come to `record`.
fn objection(past: &Past, record: &Saved, bookmark: Option<&Saved>) -> Option<String> {
    let name = record.display_name();
    let name = Excerpt(&name);
    if record.used == Use::WantedByLoser && record.is_over() {
        return Some(
            "it was in the arm that won a race, and is in one that lost; keep the arms of \
                     a fork in their order"
                .into(),
        );
    }
    let remedy = format!(
        "if it has a new name, write `s.renamed(\"{name}\", new)` before it; if it is gone, write \
         `s.removed(\"{name}\")` where it was"
    );
    if past.has_new_catch_up.get()
        && matches!(record.part, SavedPart::Finished { has_catch_up: true, .. })
    {
        return Some(format!(
            "the script does not come to it, and has a new `catch_up` that may be the same one, \
             which would then run again; {remedy}"
        ));
    }
    if !past.must_match.get() || !has_done_anything(record) {
        return None;
    }
    Some(match bookmark.filter(|_| record.is_over()) {
        None if record.is_over() => format!(
            "it had finished, and the script does not come to it before the place where it would \
             go on, so it might run again; {remedy}"
        ),
        None => {
            format!("the save was made inside it, and the script does not come to it; {remedy}")
        }
        Some(bookmark) => format!(
            "it had finished, and the script comes neither to it nor to `{}`, where the save was \
             made, so it is unclear where to go on; for each, if it has a new name, write \
             `s.renamed(old, new)` before it, and if it is gone, write `s.removed(old)` where it was",
            Excerpt(&bookmark.display_name())
        ),
    })
}

fn has_done_anything(record: &Saved) -> bool {
    match &record.part {
        SavedPart::Section { past, state } => {
            state.is_some() || past.records().iter().any(has_done_anything)
        }
        _ => record.is_over(),
    }
}
