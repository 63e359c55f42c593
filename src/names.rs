//! Names that cost the user nothing: that of a fiber's function, and the line that made a thing.

use std::any::type_name;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use crate::label::{Escaped, Excerpt, Site};

/// A function or a closure, of which only the name is ever asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function(pub fn() -> &'static str);

impl Default for Function {
    fn default() -> Self {
        Self(|| "")
    }
}

impl Function {
    #[inline(always)]
    pub fn of<F>(_: &F) -> Self {
        Self(type_name::<F>)
    }

    /// `None` for a pointer, a box, or a closure of Sinew's own.
    pub fn name(self) -> Option<FunctionName> {
        let path = self.0().trim_start_matches("&mut ").trim_start_matches('&');
        let is_opaque = ["fn(", "for<", "dyn ", "alloc::"].iter().any(|it| path.starts_with(it));
        let is_closure = segments_backwards(path).next()?.starts_with('{');
        let is_ours = is_closure && path.trim_start_matches('<').starts_with("sinew::");
        let name = segments_backwards(path).find(|segment| !segment.starts_with('{'))?;
        let name = name.split('<').next().filter(|name| !name.is_empty())?;
        (!is_opaque && !is_ours).then_some(FunctionName { name, is_closure })
    }
}

/// Splits a path at each `::` that is not between angle brackets.
fn segments_backwards(path: &'static str) -> impl Iterator<Item = &'static str> {
    let mut depth = 0;
    let mut is_after_angle = false;
    let is_separator = move |letter| {
        match letter {
            '>' => depth += 1,
            '<' => depth -= 1,
            '-' if is_after_angle => depth -= 1,
            _ => {}
        }
        is_after_angle = letter == '>';
        letter == ':' && depth == 0
    };
    path.rsplit(is_separator).filter(|segment| !segment.is_empty())
}

/// A function's name without its path. A closure has that of the function around it.
pub(crate) struct FunctionName {
    name: &'static str,
    pub is_closure: bool,
}

impl fmt::Display for FunctionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_closure { "closure in " } else { "" }, self.name)
    }
}

/// What a fiber is shown as. It is a user's text, and is not escaped.
#[derive(Clone, Default)]
pub(crate) struct Title {
    /// Empty unless it has been given a name.
    pub given: String,
    pub function: Function,
    pub is_arm: bool,
}

impl fmt::Display for Title {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.given.is_empty().then(|| self.function.name()) {
            None => f.write_str(&self.given),
            Some(Some(function)) => function.fmt(f),
            Some(None) => f.write_str(if self.is_arm { "arm" } else { "fiber" }),
        }
    }
}

/// How something that fibers wait for is known: by a given name, or else by the line that made it.
#[derive(Clone, PartialEq)]
pub(crate) struct Origin {
    pub name: Option<Arc<str>>,
    pub site: Site,
}

impl Origin {
    #[track_caller]
    pub fn here() -> Self {
        Self { name: None, site: Location::caller() }
    }

    #[track_caller]
    pub fn named(name: impl Into<Arc<str>>) -> Self {
        Self { name: Some(name.into()), site: Location::caller() }
    }

    /// Whether it would tell a user anything.
    pub fn is_telling(&self) -> bool {
        self.name.is_some() || is_users(self.site)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => Excerpt(name).fmt(f),
            None => write!(f, "made at {}", Line(self.site)),
        }
    }
}

/// A site as its file and line.
pub(crate) struct Line(pub Site);

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Escaped(self.0.file()), self.0.line())
    }
}

/// Whether a line is outside Sinew's own source.
pub(crate) fn is_users(site: Site) -> bool {
    !site.file().starts_with(file!().trim_end_matches("names.rs"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_cut_down_to_the_name_that_its_author_wrote() {
        let cases: [(fn() -> &'static str, _); 8] = [
            (|| "game::ai::patrol", "patrol"),
            (|| "&mut game::ai::patrol<game::Orc, fn(a::B) -> c::D>", "patrol"),
            (|| "<game::Orc<a::B> as game::Brain>::think", "think"),
            (|| "game::ai::guard<game::Orc>::{{closure}}::{{closure}}", "closure in guard"),
            (|| "sinew::flow::arms::race::{{closure}}", "fiber"),
            (|| "alloc::boxed::Box<dyn core::ops::FnOnce()>", "fiber"),
            (|| "fn(&mut sinew::Cx<()>) -> game::Loot", "fiber"),
            (|| "", "fiber"),
        ];
        for (path, shown) in cases {
            assert_eq!(Title { function: Function(path), ..Title::default() }.to_string(), shown);
        }
    }
}
