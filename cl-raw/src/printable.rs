//! Keeps a driver's text from acting on a terminal.

use std::fmt::{self, Write};

/// Shows text with its control characters escaped. `{:#}` keeps line breaks and tabs.
///
/// ```
/// assert_eq!(cl_raw::Printable("red\x1b[31m").to_string(), r"red\u{1b}[31m");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '\r' if f.alternate() && characters.peek() == Some(&'\n') => {}
                '\n' | '\t' if f.alternate() => f.write_char(character)?,
                _ if character.is_control() => write!(f, "{}", character.escape_debug())?,
                _ => f.write_char(character)?,
            }
        }
        Ok(())
    }
}
