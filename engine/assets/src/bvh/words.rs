//! Splits BVH text into words, whatever its line endings and spacing.

use std::fmt::Display;

use crate::error::{Fault, Outcome};

/// The longest stretch of a word that an error repeats.
const QUOTED_CHARACTERS: usize = 40;

#[derive(Clone)]
pub(super) struct Words<'a> {
    rest: &'a str,
    /// The line of the word that was read last, from 1.
    line: usize,
}

/// Old DOS tools end a file with Ctrl-Z, and some exporters pad it with zeros.
fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\u{1a}')
}

impl<'a> Words<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    pub(super) fn line(&self) -> usize {
        self.line
    }

    pub(super) fn fault(&self, cause: impl Display) -> Fault {
        Fault::new(format_args!("line {}", self.line), cause)
    }

    /// The fault of finding `found` in place of `expected`.
    pub(super) fn unexpected(&self, expected: &str, found: Option<&str>) -> Fault {
        match found {
            Some(word) => self.fault(format_args!("expected {expected}, found `{word:.QUOTED_CHARACTERS$}`")),
            None => self.fault(format_args!("the file is truncated: expected {expected}")),
        }
    }

    pub(super) fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    /// The next word, if it is on the same line as the last.
    pub(super) fn next_on_line(&mut self) -> Option<&'a str> {
        let mut ahead = self.clone();
        let word = ahead.next().filter(|_| ahead.line == self.line)?;
        *self = ahead;
        Some(word)
    }

    /// Reads a keyword in any case, with or without a colon after it.
    pub(super) fn expect(&mut self, keyword: &str) -> Outcome<()> {
        let mut ahead = self.clone();
        ahead.skip_space();
        if !ahead.rest.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword)) {
            let found = self.next();
            return Err(self.unexpected(&format!("`{keyword}`"), found));
        }
        ahead.rest = &ahead.rest[keyword.len()..];
        ahead.rest = ahead.rest.trim_start_matches([' ', '\t']).strip_prefix(':').unwrap_or(ahead.rest);
        *self = ahead;
        Ok(())
    }

    pub(super) fn number(&mut self) -> Outcome<f64> {
        let word = self.next();
        self.parse(word)
    }

    /// Also takes a decimal comma, which exporters write under some locales.
    pub(super) fn parse(&self, word: Option<&str>) -> Outcome<f64> {
        let value = word.and_then(|word| word.parse().or_else(|_| word.replacen(',', ".", 1).parse()).ok());
        value.filter(|&value: &f64| (value as f32).is_finite()).ok_or_else(|| self.unexpected("a finite number", word))
    }

    fn skip_space(&mut self) {
        let (space, rest) =
            self.rest.split_at(self.rest.find(|character| !is_space(character)).unwrap_or(self.rest.len()));
        if !rest.is_empty() && space != " " {
            self.line += space.matches(['\n', '\r']).count() - space.matches("\r\n").count();
        }
        self.rest = rest;
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    /// A brace is a word even with no space around it.
    fn next(&mut self) -> Option<&'a str> {
        self.skip_space();
        let end = self.rest.find(|character| is_space(character) || matches!(character, '{' | '}'));
        let word;
        (word, self.rest) = self.rest.split_at(end.map_or(self.rest.len(), |end| end.max(1)));
        Some(word).filter(|word| !word.is_empty())
    }
}
