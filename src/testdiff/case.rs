//! One test's result.

use std::collections::BTreeSet;

use super::excerpt;

const MAX_OUTPUT_BYTES: usize = 4096;

/// A result, in lit's words where lit has one.
///
/// When two files of one run disagree, the later variant stands: it is worse, or says more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestCode {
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

impl TestCode {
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestCase {
    pub name: Box<str>,
    /// An index into the origins of its report, and later of its run.
    pub origin: u32,
    pub code: TestCode,
    /// How many of its subtests or assertions failed; 0 where the format does not count them.
    pub failures: u16,
    /// The test fails in one file and passes in one of another format, perhaps in another execution.
    pub is_disputed: bool,
    /// The result is one of several attempts that the file lists, of which the last passed.
    pub is_attempt: bool,
    pub(crate) detail: Option<Box<FailureDetail>>,
}

/// A failure's text, which is boxed apart since most tests pass.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FailureDetail {
    output: Option<Box<str>>,
    /// What each failing subtest said.
    subtests: BTreeSet<String>,
}

impl TestCase {
    pub fn new(name: impl Into<Box<str>>, code: TestCode) -> Self {
        Self {
            name: name.into(),
            origin: 0,
            code,
            failures: 0,
            is_disputed: false,
            is_attempt: false,
            detail: None,
        }
    }

    /// Asks for the output only if the test failed.
    pub fn with_output<T: AsRef<str>>(mut self, output: impl FnOnce() -> T) -> Self {
        if self.code.is_failure() {
            let output = excerpt(output().as_ref(), MAX_OUTPUT_BYTES);
            self.detail.get_or_insert_default().output =
                (!output.is_empty()).then(|| output.into());
        }
        self
    }

    pub fn with_failures(self, count: usize) -> Self {
        Self { failures: count.try_into().unwrap_or(u16::MAX), ..self }
    }

    pub fn with_subtests(mut self, messages: BTreeSet<String>) -> Self {
        self.detail.get_or_insert_default().subtests = messages;
        self
    }

    /// About how much memory it takes. A failure counts twice, as a comparison copies it.
    pub fn memory(&self) -> usize {
        const ALLOCATION: usize = 16;
        let own = size_of::<Self>() + self.name.len() + ALLOCATION;
        let Some(detail) = &self.detail else { return own };
        let texts = detail.subtests.iter().map(String::as_str).chain(self.output());
        let texts: usize = texts.map(|text| text.len() + 4 * ALLOCATION).sum();
        2 * (own + size_of::<FailureDetail>() + texts)
    }

    pub fn output(&self) -> Option<&str> {
        self.detail.as_ref()?.output.as_deref()
    }

    /// Takes in what another file says of the same execution. The worse result stands.
    pub fn absorb(&mut self, mut other: Self) {
        if other.code > self.code {
            other.origin = self.origin;
            std::mem::swap(self, &mut other);
        }
        // Debian's lit writes an XPASS to JUnit as a pass.
        self.is_disputed |=
            self.code.is_failure() && self.code != TestCode::XPass && other.code.is_pass();
        self.failures = self.failures.max(other.failures);
        if self.output().is_none() && other.detail.is_some() {
            self.detail = other.detail;
        }
    }

    /// Whether both fail, and more of this one's subtests or assertions do.
    pub fn fails_more_than(&self, before: &Self) -> bool {
        before.failures > 0 && self.failures > before.failures
    }

    pub fn fails_other_subtests_than(&self, before: &Self) -> bool {
        match (&self.detail, &before.detail) {
            (Some(now), Some(before)) => !now.subtests.is_subset(&before.subtests),
            _ => false,
        }
    }
}

/// Sorts by name. Tests of one name stand worst first, since a parallel run lists them in any order.
pub fn sorted(mut cases: Vec<TestCase>) -> Vec<TestCase> {
    sort_from(&mut cases, 0);
    cases
}

/// Names share long beginnings and lie all over the heap. So a long list is sorted on one word of
/// its names at a time, which reads each name a few times instead of once for each comparison.
fn sort_from(cases: &mut [TestCase], offset: usize) {
    const SHORT_LIST: usize = 64;
    const MAX_OFFSET: usize = 256;
    if cases.len() <= SHORT_LIST || offset >= MAX_OFFSET {
        return cases.sort_unstable_by(|a, b| {
            (&a.name, b.code, b.failures, a.origin).cmp(&(&b.name, a.code, a.failures, b.origin))
        });
    }
    let word = |case: &TestCase| word_at(case.name.as_bytes(), offset);
    if !cases.is_sorted_by_key(word) {
        cases.sort_by_cached_key(word);
    }
    for alike in cases.chunk_by_mut(|a, b| word(a) == word(b)) {
        sort_from(alike, offset + size_of::<u64>());
    }
}

/// Eight bytes of a name, padded with zeros so that words sort as the names do.
fn word_at(name: &[u8], offset: usize) -> u64 {
    let rest = name.get(offset..).unwrap_or_default();
    u64::from_be_bytes(match rest.first_chunk() {
        Some(word) => *word,
        None => std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)),
    })
}

/// The results of one name among sorted cases.
pub fn named<'a>(cases: &'a [TestCase], name: &str) -> &'a [TestCase] {
    let from_name = &cases[cases.partition_point(|case| &*case.name < name)..];
    &from_name[..from_name.partition_point(|case| &*case.name == name)]
}
