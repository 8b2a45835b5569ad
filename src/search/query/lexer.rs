//! The tokens of the query language, and errors that point at their place.

use crate::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) enum Token {
    Word(String),
    Prefix(String),
    /// Its text and slop.
    Phrase(String, u32),
    Plus,
    /// `-` or `NOT`.
    Not,
    And,
    Or,
    Open,
    Close,
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, rest: text }
    }

    /// The next token and its offset.
    pub fn next(&mut self) -> Result<(Token, usize)> {
        self.rest = self.rest.trim_start();
        let (start, from_start) = (self.offset(), self.rest);
        let token = match self.take_if(|_| true) {
            None => Token::End,
            Some('(') => Token::Open,
            Some(')') => Token::Close,
            Some(sign @ ('+' | '-'))
                if self.rest.chars().next().is_none_or(char::is_whitespace) =>
            {
                let why =
                    format!("write {sign} right before a word, or \\{sign} for the character");
                return Err(self.error(start, &why));
            }
            Some('!')
                if self.rest.starts_with(|c: char| c.is_alphanumeric() || "(\"".contains(c)) =>
            {
                return Err(self.error(start, "write NOT or -, or \\! for the character"));
            }
            Some('+') => Token::Plus,
            Some('-') => Token::Not,
            Some('"') => self.phrase(start, '"')?,
            // Word processors and phones curl the quotes that people type.
            Some('“') => self.phrase(start, '”')?,
            Some(_) => {
                self.rest = from_start;
                self.word(start)?
            }
        };
        Ok((token, start))
    }

    fn word(&mut self, start: usize) -> Result<Token> {
        let mut word = String::new();
        while let Some(c) = self.take_if(is_in_word) {
            let ends_word = |rest: &str| !rest.starts_with(is_in_word);
            let why = match c {
                '*' if !word.is_empty() && ends_word(self.rest) => return Ok(Token::Prefix(word)),
                '*' => "* can only end a prefix; write \\* for the character",
                '~' if ends_word(self.rest.trim_start_matches(|c: char| c.is_ascii_digit())) => {
                    "~ can only follow a phrase in quotes; write \\~ for the character"
                }
                '^' if self.rest.starts_with(|c: char| c.is_ascii_digit()) => {
                    "there are no boosts: repeat the word, or write \\^ for the character"
                }
                _ => {
                    word.push(self.unescape(c));
                    continue;
                }
            };
            return Err(self.error(self.offset() - 1, why));
        }
        Ok(match &self.text[start..self.offset()] {
            "AND" => Token::And,
            "OR" => Token::Or,
            "NOT" => Token::Not,
            "&&" => return Err(self.error(start, "write AND, or \\&& for the characters")),
            "||" => return Err(self.error(start, "write OR, or \\|| for the characters")),
            _ => Token::Word(word),
        })
    }

    fn phrase(&mut self, start: usize, closing: char) -> Result<Token> {
        let mut phrase = String::new();
        while let Some(c) = self.take_if(|c| c != closing) {
            phrase.push(self.unescape(c));
        }
        self.take_if(|_| true).ok_or_else(|| self.error(start, "this quote is never closed"))?;
        if self.take_if(|c| c == '~').is_none() {
            return Ok(Token::Phrase(phrase, 0));
        }
        let tilde = self.offset() - 1;
        let slop = std::iter::from_fn(|| self.take_if(is_in_word)).collect::<String>().parse();
        let slop = slop.map_err(|_| self.error(tilde, "~ needs a whole number, such as ~3"))?;
        Ok(Token::Phrase(phrase, slop))
    }

    fn unescape(&mut self, c: char) -> char {
        self.take_if(|_| c == '\\').unwrap_or(c)
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let c = self.rest.chars().next().filter(|&c| wanted(c))?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// An error that shows the query around `offset`, with a caret under it.
    pub fn error(&self, offset: usize, why: &str) -> Error {
        const CONTEXT: usize = 36;
        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let (before, after) = self.text.split_at(offset);
        let column = before.chars().count();
        let before: String =
            before.chars().skip(column.saturating_sub(CONTEXT)).map(visible).collect();
        let after: String = after.chars().take(CONTEXT).map(visible).collect();
        let (column, indent) = (column + 1, unicode_width::UnicodeWidthStr::width(&*before));
        Error::invalid(format_args!(
            "at character {column} of the query: {why}\n  {before}{after}\n  {:indent$}^",
            ""
        ))
    }
}

fn is_in_word(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '(' | ')' | '"')
}
