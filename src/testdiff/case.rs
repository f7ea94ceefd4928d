//! One test's result.

use serde::{Deserialize, Serialize};

use super::excerpt;

const MAX_OUTPUT_BYTES: usize = 4096;

/// A result, in lit's words where lit has one.
///
/// When two files of one run disagree, the later variant stands: it is worse, or says more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Code {
    /// Left out by a filter, or part of another shard.
    Excluded,
    /// Skipped without being started, after fail-fast or a suite's failed set-up.
    Unstarted,
    Skipped,
    Unsupported,
    Pass,
    XFail,
    FlakyPass,
    Fail,
    XPass,
    Unresolved,
    Error,
    Timeout,
    Crash,
}

impl Code {
    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }

    pub fn is_pass(self) -> bool {
        matches!(self, Self::Pass | Self::FlakyPass)
    }

    pub fn was_executed(self) -> bool {
        self >= Self::Pass
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Excluded => "EXCLUDED",
            Self::Unstarted => "UNSTARTED",
            Self::Skipped => "SKIPPED",
            Self::Unsupported => "UNSUPPORTED",
            Self::Pass => "PASS",
            Self::XFail => "XFAIL",
            Self::FlakyPass => "FLAKYPASS",
            Self::Fail => "FAIL",
            Self::XPass => "XPASS",
            Self::Unresolved => "UNRESOLVED",
            Self::Error => "ERROR",
            Self::Timeout => "TIMEOUT",
            Self::Crash => "CRASH",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    pub name: Box<str>,
    /// Tells apart the tests that share a name.
    #[serde(default, skip_serializing_if = "is_first")]
    pub nth: u32,
    pub code: Code,
    /// Of a failure only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Box<str>>,
}

fn is_first(nth: &u32) -> bool {
    *nth == 0
}

impl Case {
    pub fn new(name: impl Into<Box<str>>, code: Code) -> Self {
        Self { name: name.into(), nth: 0, code, output: None }
    }

    /// Asks for the output only if the test failed.
    pub fn with_output<T: AsRef<str>>(self, output: impl FnOnce() -> T) -> Self {
        let output = self.code.is_failure().then(|| excerpt(output().as_ref(), MAX_OUTPUT_BYTES));
        Self { output: output.filter(|text| !text.is_empty()).map(Into::into), ..self }
    }

    pub fn key(&self) -> (&str, u32) {
        (&self.name, self.nth)
    }
}

/// Numbers the neighbours that share a name, in the order in which they stand.
pub fn number_namesakes(cases: &mut [Case]) {
    for namesakes in cases.chunk_by_mut(|a, b| a.name == b.name) {
        for (nth, case) in (0..).zip(namesakes) {
            case.nth = nth;
        }
    }
}

/// Sorts by name. Namesakes stand worst first, since a parallel run lists them in any order.
pub fn sorted(mut cases: Vec<Case>) -> Vec<Case> {
    sort_from(&mut cases, 0);
    cases
}

/// Names share long beginnings and lie all over the heap. So a long list is sorted on one word of
/// its names at a time, which reads each name a few times instead of once for each comparison.
fn sort_from(cases: &mut [Case], offset: usize) {
    const SHORT_LIST: usize = 64;
    const MAX_OFFSET: usize = 256;
    if cases.len() <= SHORT_LIST || offset >= MAX_OFFSET {
        cases.sort_unstable_by(|a, b| a.name.cmp(&b.name).then(b.code.cmp(&a.code)));
        return number_namesakes(cases);
    }
    let word = |case: &Case| word_at(case.name.as_bytes(), offset);
    if !cases.is_sorted_by_key(word) {
        cases.sort_by_cached_key(word);
    }
    for alike in cases.chunk_by_mut(|a, b| word(a) == word(b)) {
        sort_from(alike, offset + size_of::<u64>());
    }
}

/// Padded with zeros, so that words are in the order of the names.
fn word_at(name: &[u8], offset: usize) -> u64 {
    let rest = name.get(offset..).unwrap_or_default();
    u64::from_be_bytes(match rest.first_chunk() {
        Some(word) => *word,
        None => std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)),
    })
}

/// Sorts, and keeps one result for each test: its worst.
pub fn merged(mut cases: Vec<Case>) -> Vec<Case> {
    cases.sort_by(|a, b| a.key().cmp(&b.key()).then(b.code.cmp(&a.code)));
    cases.dedup_by(|other, kept| {
        let same = other.key() == kept.key();
        if same && kept.output.is_none() {
            kept.output = other.output.take();
        }
        same
    });
    cases
}

/// Looks a test up among sorted cases.
pub fn find<'a>(cases: &'a [Case], key: (&str, u32)) -> Option<&'a Case> {
    cases.binary_search_by(|case| case.key().cmp(&key)).ok().map(|index| &cases[index])
}
