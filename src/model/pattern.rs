//! GitHub's filter patterns for paths and branches.

use std::{fmt::Write as _, str::FromStr};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

/// One pattern, which covers a whole name. Names are bytes, as git's are.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    source: String,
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

    /// Whether the name fits, leaving a leading `!` aside.
    pub fn covers(&self, name: &[u8]) -> bool {
        self.regex.is_match(name)
    }
}

impl FromStr for Pattern {
    type Err = InvalidPattern;

    fn from_str(source: &str) -> Result<Self, InvalidPattern> {
        let expression = translate(source.strip_prefix('!').unwrap_or(source))?;
        let regex = Regex::new(&expression).map_err(|_| invalid("the pattern is too large"))?;
        Ok(Self { source: source.into(), regex })
    }
}

fn invalid(cause: &str) -> InvalidPattern {
    InvalidPattern(cause.into())
}

fn translate(pattern: &str) -> Result<String, InvalidPattern> {
    if pattern.is_empty() {
        return Err(invalid("the pattern is empty"));
    }
    let mut regex = String::from(r"(?s-u)\A");
    let mut rest = pattern.chars();
    let mut repeatable = false;
    let mut at_segment_start = true;
    while let Some(token) = rest.next() {
        match token {
            '*' => {
                let after = rest.as_str();
                let (wildcard, used) = match after.strip_prefix('*') {
                    Some(tail) if at_segment_start && tail.starts_with('/') => ("(?:.*/)?", 2),
                    Some(_) => (".*", 1),
                    None => ("[^/]*", 0),
                };
                regex.push_str(wildcard);
                rest = after[used..].chars();
                at_segment_start = used == 2;
                repeatable = false;
                continue;
            }
            '?' | '+' if repeatable => regex.push(token),
            '?' | '+' => {
                return Err(InvalidPattern(format!(
                    "`{token}` repeats the character before it, and there is none; \
                     write `\\{token}` for the character itself"
                )));
            }
            '[' => {
                let (class, tail) =
                    rest.as_str().split_once(']').ok_or_else(|| invalid("`[` is never closed"))?;
                regex.push_str(&character_class(class)?);
                rest = tail.chars();
            }
            '\\' => {
                let escaped =
                    rest.next().ok_or_else(|| invalid("nothing follows the last `\\`"))?;
                push_literal(&mut regex, escaped);
            }
            literal => push_literal(&mut regex, literal),
        }
        if matches!(token, '?' | '+') {
            // The group keeps a second repetition from reading as the regex's "lazy" mark.
            regex.push_str("(?:)");
        }
        repeatable = true;
        at_segment_start = token == '/';
    }
    Ok(regex + r"\z")
}

fn push_literal(regex: &mut String, literal: char) {
    regex.push_str("(?:");
    for byte in literal.encode_utf8(&mut [0; 4]).bytes() {
        write!(regex, r"\x{byte:02X}").expect("writing to a string");
    }
    regex.push(')');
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

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// `paths` or `paths-ignore`, and likewise `branches` or `branches-ignore`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Everything,
    Only(Patterns),
    Except(Patterns),
}

impl Filter {
    pub fn admits(&self, name: &[u8]) -> bool {
        match self {
            Self::Everything => true,
            Self::Only(patterns) => patterns.matches(name),
            Self::Except(patterns) => !patterns.matches(name),
        }
    }
}
