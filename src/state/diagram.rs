//! A machine as a Mermaid state diagram.

use std::fmt::{self, Display, Formatter, Write};

use super::StateKey;
use super::departure::Move;
use super::stack::Stack;
use super::transitions::Rule;
use crate::label::Escaped;

pub(super) fn write<W: 'static, K: StateKey>(
    f: &mut Formatter<'_>,
    stack: &Stack<W, K>,
    first: K,
) -> fmt::Result {
    let position = |key| stack.shared().read(|it| it.requests.admit(key, 0).ok());
    let arrow = |f: &mut Formatter<'_>, from: &dyn Display, rule: &Rule<W, K>| {
        let (to, how) = match rule.then {
            Move::GoTo(key) => (position(key), ""),
            Move::Push(key) => (position(key), ", push"),
            Move::ResetTo(key) => (position(key), ", reset"),
            Move::Pop => (None, ", pop"),
        };
        let to = to.map_or("[*]".into(), |position| format!("s{position}"));
        writeln!(f, "    {from} --> {to}: {}{how}", Text(&rule.label))
    };

    writeln!(f, "stateDiagram-v2")?;
    for (position, (name, _)) in stack.definitions().enumerate() {
        writeln!(f, "    state \"{}\" as s{position}", Text(Escaped(name)))?;
    }
    position(first).into_iter().try_for_each(|first| writeln!(f, "    [*] --> s{first}"))?;
    for (position, (_, rules)) in stack.definitions().enumerate() {
        rules.iter().try_for_each(|rule| arrow(f, &format_args!("s{position}"), rule))?;
    }
    if !stack.any_state().is_empty() {
        writeln!(f, "    state \"any state\" as any")?;
    }
    stack.any_state().iter().try_for_each(|rule| arrow(f, &"any", rule))
}

/// Text in which Mermaid finds no syntax, Markdown or HTML.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let mut before = ' ';
        text.char_indices().try_for_each(|(position, letter)| {
            let is_in_word = std::mem::replace(&mut before, letter).is_alphanumeric();
            // Mermaid takes this word for a statement, wherever it is in a line.
            let begins_keyword =
                text[position..].get(..9).is_some_and(|it| it.eq_ignore_ascii_case("direction"));
            let is_plain = letter.is_alphanumeric()
                || matches!(letter, ' ' | '.' | '/')
                || (letter == '_' && is_in_word);
            if is_plain && !begins_keyword {
                f.write_char(letter)
            } else {
                write!(f, "#{};", u32::from(letter))
            }
        })
    }
}
