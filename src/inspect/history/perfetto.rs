//! A history in the Trace Event Format, which is JSON. A group is a process, and a fiber a thread.

use std::collections::HashMap;
use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use super::event::quoted;
use super::{Event, History, Kind, SPACING, Track};
use crate::scheduler::{Waking, What};
use crate::time::Nanos;

/// How long an event that takes no time is drawn. An arrow's two ends must fit before the next.
const MARK: Nanos = SPACING / 4;

/// A thread, in a process.
#[derive(Clone, Copy)]
struct Lane {
    process: usize,
    thread: usize,
}

/// Where a wake-up comes from if no fiber made it.
const OUTSIDE: Lane = Lane { process: 1, thread: 1 };

impl History {
    /// Writes a timeline that opens in [Perfetto](https://ui.perfetto.dev): a track for each fiber
    /// under its group, a slice for each wait, and an arrow from whoever spawned, woke or
    /// cancelled a fiber.
    ///
    /// ```no_run
    /// # let scheduler = sinew::Scheduler::<()>::new();
    /// scheduler.history().write_trace(std::fs::File::create("fibers.json")?)?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_trace(&self, file: impl Write) -> io::Result<()> {
        let tracks = self.tracks();
        let mut trace = Trace { file: BufWriter::new(file), lanes: HashMap::new(), arrows: 0 };
        write!(trace.file, r#"{{"displayTimeUnit":"ms","traceEvents":["#)?;
        trace.name("", "process_name", OUTSIDE, "outside")?;
        trace.name(",", "thread_name", OUTSIDE, "the game loop, and other threads")?;
        trace.add_lanes(&tracks)?;
        for track in &tracks {
            for (span, event) in &track.slices {
                trace.add_event(
                    track,
                    span.start.as_nanos() as _..span.end.as_nanos() as _,
                    event,
                )?;
            }
        }
        writeln!(trace.file, "\n]}}")?;
        trace.file.flush()
    }
}

struct Trace<File: Write> {
    file: BufWriter<File>,
    /// By the fiber's number.
    lanes: HashMap<u64, Lane>,
    arrows: u64,
}

impl<File: Write> Trace<File> {
    fn add_lanes(&mut self, tracks: &[Track<'_>]) -> io::Result<()> {
        // A thread that has the number of a process is taken for its main one.
        let mut last = OUTSIDE.thread;
        for group in tracks.chunk_by(|left, right| left.group == right.group) {
            last += 1;
            let process = last;
            self.name(",", "process_name", Lane { process, thread: process }, &group[0].group)?;
            for track in group {
                last += 1;
                let lane = Lane { process, thread: last };
                self.lanes.insert(track.number, lane);
                self.name(",", "thread_name", lane, &track.fiber)?;
            }
        }
        Ok(())
    }

    fn add_event(
        &mut self,
        track: &Track<'_>,
        span: Range<Nanos>,
        event: &Event,
    ) -> io::Result<()> {
        let Event(note) = event;
        let lane = self.lanes[&track.number];
        if event.kind() == Kind::Wait {
            // A reader rounds, and drops a slice that overlaps the next.
            let end = span.end.saturating_sub(MARK).max(span.start);
            return self.slice(lane, span.start..end, event.what(), event);
        }
        let from_outside = matches!(note.what, What::Woken(Waking::Waker)).then_some(OUTSIDE);
        let cause = note.by.as_ref().map(|by| self.lanes[&by.number]).or(from_outside);
        let Some(cause) = cause else {
            return self.slice(lane, span.start..span.start + MARK, event.what(), event);
        };
        let verb = match event.kind() {
            Kind::Spawn => "spawns",
            Kind::Wake => "wakes",
            _ => "cancels",
        };
        let tail = span.start..span.start + MARK;
        let head = tail.end + 2..tail.end + MARK;
        self.arrows += 1;
        self.slice(cause, tail.clone(), format_args!("{verb} {}", quoted(&note.fiber)), event)?;
        self.slice(lane, head.clone(), event.what(), event)?;
        self.arrow_end("s", cause, tail.start + 2)?;
        self.arrow_end("f", lane, head.start + 2)
    }

    fn name(&mut self, separator: &str, kind: &str, lane: Lane, name: &str) -> io::Result<()> {
        let name = Json(name);
        writeln!(self.file, "{separator}")?;
        write!(self.file, r#"{{"ph":"M","name":"{kind}",{lane},"args":{{"name":{name}}}}}"#)
    }

    fn slice(
        &mut self,
        lane: Lane,
        span: Range<Nanos>,
        name: impl Display,
        event: &Event,
    ) -> io::Result<()> {
        let start = micros(span.start);
        let length = micros(span.end - span.start);
        let (name, event) = (Json(name), Json(event));
        writeln!(self.file, ",")?;
        write!(
            self.file,
            r#"{{"ph":"X","name":{name},{lane},"ts":{start},"dur":{length},"args":{{"event":{event}}}}}"#
        )
    }

    fn arrow_end(&mut self, end: &str, lane: Lane, time: Nanos) -> io::Result<()> {
        let id = self.arrows;
        let time = micros(time);
        writeln!(self.file, ",")?;
        write!(
            self.file,
            r#"{{"ph":"{end}","bp":"e","cat":"cause","name":"cause","id":{id},{lane},"ts":{time}}}"#
        )
    }
}

impl Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#""pid":{},"tid":{}"#, self.process, self.thread)
    }
}

fn micros(nanos: Nanos) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}.{:03}", nanos / 1000, nanos % 1000))
}

/// Text as a JSON string. Its control characters must have been escaped.
struct Json<Text>(Text);

impl<Text: Display> Display for Json<Text> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let text = self.0.to_string();
        let mut letters = text.chars().peekable();
        while let Some(letter) = letters.next() {
            match letter {
                // Perfetto 52 hangs on a string that ends with `\\`.
                '\\' if letters.peek().is_none() => f.write_str(r"\u005c")?,
                '"' | '\\' => write!(f, "\\{letter}")?,
                _ => f.write_char(letter)?,
            }
        }
        f.write_char('"')
    }
}
