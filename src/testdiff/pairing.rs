//! Finds each test's counterpart on the other side. Namesakes are paired by where they were found.

use std::{collections::HashMap, hash::Hash};

use itertools::{EitherOrBoth, Itertools as _};

use super::{
    case::Case,
    origin::{self, Origin, OriginKey},
};

/// One test on both sides, or on one.
#[derive(Debug, Clone, Copy)]
pub struct TestPair<'a> {
    pub base: Option<&'a Case>,
    pub head: Option<&'a Case>,
    pub identity: Identity,
    /// How many tests of this name the head executed.
    pub head_executions: usize,
    pub has_namesakes: bool,
}

/// How sure it is that the two results are of one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// Or it does not matter, as every test that the base's result could belong to has failed.
    Certain,
    /// Nothing tells which of several tests of this name has which result.
    Unsure,
    /// The test has moved to another suite, so it may be another test.
    OtherSuite,
}

pub struct Pairing {
    base: Vec<OriginKey>,
    head: Vec<OriginKey>,
}

/// The results of one name that are not yet paired, worst first.
struct Unpaired<'a> {
    base: Vec<&'a Case>,
    head: Vec<&'a Case>,
}

type Found<'a> = (Option<&'a Case>, Option<&'a Case>, Identity);

impl Pairing {
    pub fn new(base: &[Origin], head: &[Origin]) -> Self {
        let [base, head] = origin::keys(base, head);
        Self { base, head }
    }

    /// Both lists are sorted by name.
    pub fn for_each<'a>(
        &self,
        base: &'a [Case],
        head: &'a [Case],
        mut each: impl FnMut(TestPair<'a>),
    ) {
        let by_name = |cases: &'a [Case]| cases.chunk_by(|one, next| one.name == next.name);
        for names in by_name(base).merge_join_by(by_name(head), |b, h| b[0].name.cmp(&h[0].name)) {
            let (base, head) = names.or_default();
            let head_executions = head.iter().filter(|case| case.code.was_executed()).count();
            let has_namesakes = base.len() > 1 || head.len() > 1;
            let mut found = |(base, head, identity)| {
                each(TestPair { base, head, identity, head_executions, has_namesakes });
            };
            match (base, head) {
                ([base], [head]) => found((Some(base), Some(head), self.identity_of(base, head))),
                ([], _) => {
                    head.iter().for_each(|head| found((None, Some(head), Identity::Certain)))
                }
                (_, []) => {
                    base.iter().for_each(|base| found((Some(base), None, Identity::Certain)))
                }
                _ => self.pair_namesakes(base, head).into_iter().for_each(found),
            }
        }
    }

    /// Whether the head has a file with the name of the one that this result of the base is from.
    pub fn head_has_file_of(&self, base_origin: usize) -> bool {
        self.head.iter().any(|key| key.file == self.base[base_origin].file)
    }

    /// For the only test of its name on each side, which may be in any file.
    fn identity_of(&self, base: &Case, head: &Case) -> Identity {
        if !head.code.is_failure() {
            return Identity::Certain;
        }
        let (base, head) = (self.base_key(base), self.head_key(head));
        let suites = [&base.suite.words, &head.suite.words];
        if suites[0] != suites[1] && !suites.iter().any(|words| words.is_empty()) {
            return Identity::OtherSuite;
        }
        match base.lit_run.zip(head.lit_run) {
            // A terse log does not show the test in the runs in which it passed.
            Some((base, head)) if base != head => Identity::Unsure,
            _ => Identity::Certain,
        }
    }

    fn pair_namesakes<'a>(&self, base: &'a [Case], head: &'a [Case]) -> Vec<Found<'a>> {
        if let Some((base, head)) = self.only_executions(base, head) {
            return vec![(Some(base), Some(head), Identity::Certain)];
        }
        let mut unpaired = Unpaired { base: base.iter().collect(), head: head.iter().collect() };
        let before = base.iter().counts_by(|case| self.base_key(case).across_shards());
        let now = head.iter().counts_by(|case| self.head_key(case).across_shards());
        let mut groups = self.take_groups(&mut unpaired, |key| key);
        groups.extend(self.take_groups(&mut unpaired, OriginKey::across_shards));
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
        base: &'a [Case],
        head: &'a [Case],
    ) -> Option<(&'a Case, &'a Case)> {
        let only =
            |cases: &'a [Case]| cases.iter().filter(|it| it.code.was_executed()).exactly_one().ok();
        let (base, head) = (only(base)?, only(head)?);
        let is_same = self.base_key(base).across_shards() == self.head_key(head).across_shards();
        is_same.then_some((base, head))
    }

    /// Takes out the results whose key both sides have, and groups them by it.
    fn take_groups<'a, 'k, K: Eq + Hash + Copy>(
        &'k self,
        unpaired: &mut Unpaired<'a>,
        key_of: impl Fn(&'k OriginKey) -> K,
    ) -> Vec<Unpaired<'a>> {
        let base_key = |case: &Case| key_of(self.base_key(case));
        let head_key = |case: &Case| key_of(self.head_key(case));
        let order = unpaired.head.iter().map(|case| head_key(case)).unique().collect_vec();
        let mut base = unpaired.base.iter().copied().into_group_map_by(|case| base_key(case));
        let mut head: HashMap<_, _> =
            unpaired.head.iter().copied().into_group_map_by(|case| head_key(case));
        unpaired.base.retain(|case| !head.contains_key(&base_key(case)));
        unpaired.head.retain(|case| !base.contains_key(&head_key(case)));
        let group = |key| Some(Unpaired { base: base.remove(&key)?, head: head.remove(&key)? });
        order.into_iter().filter_map(group).collect()
    }

    fn base_key(&self, case: &Case) -> &OriginKey {
        &self.base[case.origin as usize]
    }

    fn head_key(&self, case: &Case) -> &OriginKey {
        &self.head[case.origin as usize]
    }
}

impl<'a> Unpaired<'a> {
    /// The order blames the fewest: what it calls new is new whichever test is which.
    fn pair_worst_first(self, are_the_same_tests: bool) -> impl Iterator<Item = Found<'a>> {
        let failed_as_badly = |before: &&Case| {
            before.code.is_failure()
                && self.head.first().is_none_or(|worst| !worst.fails_more_than(before))
        };
        let all_failed = self.base.iter().all(failed_as_badly);
        let is_certain = are_the_same_tests && all_failed && self.head.len() <= self.base.len();
        let identity = if is_certain { Identity::Certain } else { Identity::Unsure };
        self.base.into_iter().zip_longest(self.head).map(move |pair: EitherOrBoth<_, _>| {
            let (base, head) = pair.left_and_right();
            (base, head, identity)
        })
    }
}
