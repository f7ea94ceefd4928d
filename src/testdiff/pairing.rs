//! Finds each test's counterpart on the other side. Namesakes are paired by where they were found.

use std::hash::Hash;

use itertools::Itertools as _;

use super::{
    case::TestCase,
    origin,
    origin::{TestOrigin, TestOriginKey},
};

/// One test on both sides, or on one.
#[derive(Debug, Clone, Copy)]
pub struct TestPair<'a> {
    pub base: Option<&'a TestCase>,
    pub head: Option<&'a TestCase>,
    pub certainty: PairCertainty,
    /// How many tests of this name the head executed.
    pub head_executions: usize,
    pub has_namesakes: bool,
}

/// How sure it is that the two results are of one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PairCertainty {
    /// The results are of one test, or every test that the base's could belong to has failed.
    Certain,
    /// Nothing tells which of several tests of this name has which result.
    Unsure,
    /// The test has moved to another suite, so it may be another test.
    OtherSuite,
}

pub struct TestPairing {
    base: Vec<TestOriginKey>,
    head: Vec<TestOriginKey>,
}

/// The results of one name that are not yet paired, worst first.
struct UnpairedCases<'a> {
    base: Vec<&'a TestCase>,
    head: Vec<&'a TestCase>,
}

type CasePair<'a> = (Option<&'a TestCase>, Option<&'a TestCase>, PairCertainty);

impl TestPairing {
    pub fn new(base: &[TestOrigin], head: &[TestOrigin]) -> Self {
        Self { base: origin::keys(base, head), head: origin::keys(head, base) }
    }

    /// Both lists are sorted by name.
    pub fn for_each<'a>(
        &self,
        base: &'a [TestCase],
        head: &'a [TestCase],
        mut each: impl FnMut(TestPair<'a>),
    ) {
        let by_name = |cases: &'a [TestCase]| cases.chunk_by(|one, next| one.name == next.name);
        for names in by_name(base).merge_join_by(by_name(head), |b, h| b[0].name.cmp(&h[0].name)) {
            let (base, head) = names.or_default();
            let head_executions = head.iter().filter(|case| case.code.was_executed()).count();
            let has_namesakes = base.len() > 1 || head.len() > 1;
            let mut emit = |(base, head, certainty)| {
                each(TestPair { base, head, certainty, head_executions, has_namesakes });
            };
            match (base, head) {
                ([base], [head]) => emit((Some(base), Some(head), self.certainty_of(base, head))),
                ([], _) | (_, []) => {
                    for one_sided in base.iter().zip_longest(head) {
                        let (base, head) = one_sided.left_and_right();
                        emit((base, head, PairCertainty::Certain));
                    }
                }
                _ => self.pair_namesakes(base, head).into_iter().for_each(emit),
            }
        }
    }

    /// Whether the head has a file with the name of the one that this result of the base is from.
    pub fn head_has_file_of(&self, base_origin: usize) -> bool {
        self.head.iter().any(|key| key.file == self.base[base_origin].file)
    }

    /// How sure a pair is whose test has no namesake. Such a test may be in any file.
    fn certainty_of(&self, base: &TestCase, head: &TestCase) -> PairCertainty {
        if !head.code.is_failure() {
            return PairCertainty::Certain;
        }
        let base = self.base_key(base);
        let head = self.head_key(head);
        let both_have_suites = !base.suite.words.is_empty() && !head.suite.words.is_empty();
        if both_have_suites && base.suite.words != head.suite.words {
            return PairCertainty::OtherSuite;
        }
        match base.lit_run.zip(head.lit_run) {
            // A terse log does not show the test in the runs in which it passed.
            Some((base, head)) if base != head => PairCertainty::Unsure,
            _ => PairCertainty::Certain,
        }
    }

    fn pair_namesakes<'a>(&self, base: &'a [TestCase], head: &'a [TestCase]) -> Vec<CasePair<'a>> {
        if let Some((base, head)) = self.only_executions(base, head) {
            return vec![(Some(base), Some(head), PairCertainty::Certain)];
        }
        let mut unpaired =
            UnpairedCases { base: base.iter().collect(), head: head.iter().collect() };
        let before = base.iter().counts_by(|case| self.base_key(case).across_shards());
        let now = head.iter().counts_by(|case| self.head_key(case).across_shards());
        let mut groups = self.take_groups(&mut unpaired, |key| key);
        groups.extend(self.take_groups(&mut unpaired, TestOriginKey::across_shards));
        let mut pairs = Vec::new();
        for group in groups {
            // A new namesake in any shard of the suite may have taken an old one's place.
            let suite = self.head_key(group.head[0]).across_shards();
            pairs.extend(group.pair_worst_first(now.get(&suite) <= before.get(&suite)));
        }
        pairs.extend(unpaired.pair_worst_first(false));
        pairs
    }

    /// Some runners list a test as skipped in every shard but its own.
    fn only_executions<'a>(
        &self,
        base: &'a [TestCase],
        head: &'a [TestCase],
    ) -> Option<(&'a TestCase, &'a TestCase)> {
        let only = |cases: &'a [TestCase]| {
            cases.iter().filter(|it| it.code.was_executed()).exactly_one().ok()
        };
        let base = only(base)?;
        let head = only(head)?;
        let is_same = self.base_key(base).across_shards() == self.head_key(head).across_shards();
        is_same.then_some((base, head))
    }

    /// Takes out the results whose key both sides have, and groups them by it.
    fn take_groups<'a, 'k, K: Eq + Hash + Copy>(
        &'k self,
        unpaired: &mut UnpairedCases<'a>,
        key_of: impl Fn(&'k TestOriginKey) -> K,
    ) -> Vec<UnpairedCases<'a>> {
        let base_key = |case: &TestCase| key_of(self.base_key(case));
        let head_key = |case: &TestCase| key_of(self.head_key(case));
        let order = unpaired.head.iter().map(|case| head_key(case)).unique().collect_vec();
        let mut base = unpaired.base.iter().copied().into_group_map_by(|case| base_key(case));
        let mut head = unpaired.head.iter().copied().into_group_map_by(|case| head_key(case));
        unpaired.base.retain(|case| !head.contains_key(&base_key(case)));
        unpaired.head.retain(|case| !base.contains_key(&head_key(case)));
        let group =
            |key| Some(UnpairedCases { base: base.remove(&key)?, head: head.remove(&key)? });
        order.into_iter().filter_map(group).collect()
    }

    fn base_key(&self, case: &TestCase) -> &TestOriginKey {
        &self.base[case.origin as usize]
    }

    fn head_key(&self, case: &TestCase) -> &TestOriginKey {
        &self.head[case.origin as usize]
    }
}

impl<'a> UnpairedCases<'a> {
    /// Pairing worst with worst blames the fewest: what it calls new is new in any pairing.
    fn pair_worst_first(self, are_the_same_tests: bool) -> impl Iterator<Item = CasePair<'a>> {
        let failed_as_badly = |before: &&TestCase| {
            before.code.is_failure()
                && self.head.first().is_none_or(|worst| !worst.fails_more_than(before))
        };
        let all_failed = self.base.iter().all(failed_as_badly);
        let is_certain = are_the_same_tests && all_failed && self.head.len() <= self.base.len();
        let certainty = if is_certain { PairCertainty::Certain } else { PairCertainty::Unsure };
        self.base.into_iter().zip_longest(self.head).map(move |pair| {
            let (base, head) = pair.left_and_right();
            (base, head, certainty)
        })
    }
}
