//! GitHub's filter patterns for paths and branches.

use std::{fmt::Write as _, str::FromStr};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

/// What `**/` means at the start of a segment: any folders, or none.
const FOLDERS: &str = "(?:.*/)?";

/// One pattern, which covers a whole name. Names are bytes, as git's are.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    source: String,
    /// The literal start and end, which reject most names without running the regex.
    prefix: String,
    suffix: String,
    is_literal: bool,
    /// It ends in `**`, so it covers whatever follows a name that it covers.
    is_open_ended: bool,
    regex: Regex,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidPattern(String);

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn is_negated(&self) -> bool {
        self.source.starts_with('!')
    }

    /// The one name that the pattern covers, if it is plain text.
    pub fn literal(&self) -> Option<&str> {
        self.is_literal.then_some(&self.prefix)
    }

    /// Whether the name fits, leaving a leading `!` aside.
    pub fn covers(&self, name: &[u8]) -> bool {
        name.starts_with(self.prefix.as_bytes())
            && name.ends_with(self.suffix.as_bytes())
            && self.regex.is_match(name)
    }

    /// Which paths below a folder fit. The folder's path is empty or ends with a slash.
    pub fn reach(&self, folder: &[u8]) -> FolderReach {
        let prefix = self.prefix.as_bytes();
        if self.is_open_ended && self.covers(folder) {
            return FolderReach::All;
        }
        if prefix.starts_with(folder) || (folder.starts_with(prefix) && !self.is_literal) {
            return FolderReach::Some;
        }
        FolderReach::Nothing
    }
}

/// How much of a folder patterns take, as far as its path tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FolderReach {
    Nothing,
    Some,
    All,
}

impl FromStr for Pattern {
    type Err = InvalidPattern;

    fn from_str(source: &str) -> Result<Self, InvalidPattern> {
        let tokens = tokenize(source.strip_prefix('!').unwrap_or(source))?;
        let regex =
            Regex::new(&expression(&tokens)).map_err(|_| invalid("the pattern is too large"))?;
        let (prefix, suffix) = affixes(&tokens);
        let is_literal = tokens.iter().all(|token| matches!(token, Token::Literal(_)));
        let is_open_ended = matches!(tokens.last(), Some(Token::Wildcard(".*")));
        Ok(Self { source: source.into(), prefix, suffix, is_literal, is_open_ended, regex })
    }
}

fn invalid(cause: &str) -> InvalidPattern {
    InvalidPattern(cause.into())
}

/// What a pattern is made of.
enum Token {
    Literal(char),
    /// A regex for one character of several.
    Class(String),
    /// A regex for a run of characters.
    Wildcard(&'static str),
    /// `?` or `+`, which applies to the token before it.
    Repeat(char),
}

fn tokenize(pattern: &str) -> Result<Vec<Token>, InvalidPattern> {
    let mut tokens = Vec::new();
    let mut rest = pattern;
    while let Some((first, tail)) = split_first(rest) {
        let starts_segment =
            matches!(tokens.last(), None | Some(Token::Literal('/') | Token::Wildcard(FOLDERS)));
        let (token, tail) = match first {
            '*' if starts_segment && tail.starts_with("*/") => {
                (Token::Wildcard(FOLDERS), &tail[2..])
            }
            '*' if tail.starts_with('*') => (Token::Wildcard(".*"), &tail[1..]),
            '*' => (Token::Wildcard("[^/]*"), tail),
            '?' | '+' if matches!(tokens.last(), None | Some(Token::Wildcard(_))) => {
                return Err(InvalidPattern(format!(
                    "`{first}` repeats the character before it, and there is none; \
                     write `\\{first}` for the character itself"
                )));
            }
            '?' | '+' => (Token::Repeat(first), tail),
            '[' => {
                let (class, tail) =
                    tail.split_once(']').ok_or_else(|| invalid("`[` is never closed"))?;
                (Token::Class(character_class(class)?), tail)
            }
            '\\' => {
                let (escaped, tail) =
                    split_first(tail).ok_or_else(|| invalid("nothing follows the last `\\`"))?;
                (Token::Literal(escaped), tail)
            }
            literal => (Token::Literal(literal), tail),
        };
        tokens.push(token);
        rest = tail;
    }
    if tokens.is_empty() { Err(invalid("the pattern is empty")) } else { Ok(tokens) }
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    chars.next().map(|first| (first, chars.as_str()))
}

/// Each token with the repeats that follow it.
fn units(tokens: &[Token]) -> impl DoubleEndedIterator<Item = &[Token]> {
    tokens.chunk_by(|_, next| matches!(next, Token::Repeat(_)))
}

fn expression(tokens: &[Token]) -> String {
    let mut regex = String::from(r"(?s-u)\A");
    for unit in units(tokens) {
        regex.push_str("(?:");
        match &unit[0] {
            Token::Literal(literal) => {
                for byte in literal.encode_utf8(&mut [0; 4]).bytes() {
                    write!(regex, r"\x{byte:02X}").expect("writing to a string");
                }
            }
            Token::Class(class) => regex.push_str(class),
            Token::Wildcard(wildcard) => regex.push_str(wildcard),
            Token::Repeat(_) => unreachable!("a repeat follows what it repeats"),
        }
        let has = |mark| unit.iter().any(|token| matches!(token, Token::Repeat(m) if *m == mark));
        regex.push_str(match (has('?'), has('+')) {
            (false, false) => ")",
            (true, false) => ")?",
            (false, true) => ")+",
            (true, true) => ")*",
        });
    }
    regex + r"\z"
}

/// The plain text that every name which fits starts and ends with.
fn affixes(tokens: &[Token]) -> (String, String) {
    let plain = |unit: &[Token]| match unit {
        [Token::Literal(literal)] => Some(*literal),
        _ => None,
    };
    let backwards: Vec<char> = units(tokens).rev().map_while(plain).collect();
    (units(tokens).map_while(plain).collect(), backwards.into_iter().rev().collect())
}

fn character_class(class: &str) -> Result<String, InvalidPattern> {
    let ranges = [b'a'..=b'z', b'A'..=b'Z', b'0'..=b'9'];
    let mut rest = class.as_bytes();
    loop {
        rest = match rest {
            [] if !class.is_empty() => return Ok(format!("[{class}]")),
            [from, b'-', to, tail @ ..]
                if from <= to && ranges.iter().any(|r| r.contains(from) && r.contains(to)) =>
            {
                tail
            }
            [one, tail @ ..] if one.is_ascii_alphanumeric() => tail,
            _ => {
                return Err(invalid(
                    "`[]` lists letters, digits and ranges such as `a-z` or `0-9`",
                ));
            }
        };
    }
}

impl TryFrom<String> for Pattern {
    type Error = InvalidPattern;

    fn try_from(source: String) -> Result<Self, InvalidPattern> {
        source.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Pattern {}

/// Patterns in order: the last one that covers a name decides.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patterns(pub Vec<Pattern>);

impl Patterns {
    pub fn parse<S: AsRef<str>>(sources: &[S]) -> Result<Self, InvalidPattern> {
        sources.iter().map(|source| source.as_ref().parse()).collect::<Result<_, _>>().map(Self)
    }

    pub fn deciding(&self, name: &[u8]) -> Option<&Pattern> {
        self.0.iter().rev().find(|pattern| pattern.covers(name))
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        self.deciding(name).is_some_and(|pattern| !pattern.is_negated())
    }

    /// The entries of a `checkout`, where a plain path stands for two patterns: a file, and a folder.
    pub fn entries(&self) -> impl Iterator<Item = &[Pattern]> {
        self.0.chunk_by(|path, next| next.source.strip_suffix("/**") == Some(&path.source))
    }

    /// Which paths below a folder match. The folder's path is empty or ends with a slash.
    pub fn reach(&self, folder: &[u8]) -> FolderReach {
        let mut reach = FolderReach::Nothing;
        for pattern in &self.0 {
            let aim = if pattern.is_negated() { FolderReach::Nothing } else { FolderReach::All };
            match pattern.reach(folder) {
                FolderReach::All => reach = aim,
                FolderReach::Some if reach != aim => reach = FolderReach::Some,
                FolderReach::Some | FolderReach::Nothing => {}
            }
        }
        reach
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `paths` or `paths-ignore`, and likewise `branches` or `branches-ignore`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PatternFilter {
    #[default]
    Everything,
    Only(Patterns),
    Except(Patterns),
}

impl PatternFilter {
    pub fn admits(&self, name: &[u8]) -> bool {
        match self {
            Self::Everything => true,
            Self::Only(patterns) => patterns.matches(name),
            Self::Except(patterns) => !patterns.matches(name),
        }
    }
}
