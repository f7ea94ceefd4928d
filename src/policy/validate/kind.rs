//! `tests` and `benchmark`: where the reports are, and the rules that judge them.

use std::{collections::BTreeSet, fmt::Display, str::FromStr};

use clap::{ValueEnum, builder::PossibleValue};
use serde_saphyr::Location;

use super::PolicyValidator;
use crate::{
    model::{BaselineMode, BenchRules, CheckKind, PatternUse, Patterns, ReportLocation, TestRules},
    policy::{
        CheckTriggers,
        diagnostic::suggest,
        limits::{MAX_RETRIES, MAX_ROUNDS},
        raw::{RawBenchmark, RawCheck, RawTests},
        yaml::{Located, YamlList, YamlText},
    },
};

/// `reports`, `base-reports` and `head-reports`.
type ReportKeys<'a> = [&'a Option<YamlList>; 3];

impl PolicyValidator<'_> {
    pub(super) fn kind(&mut self, check: &RawCheck, on: &CheckTriggers) -> CheckKind {
        let uploaded = check.workflow.is_some();
        match (&*check.tests, &*check.benchmark) {
            (None, None) => CheckKind::Plain,
            (Some(tests), None) => self.tests(tests, uploaded),
            (None, Some(benchmark)) => self.benchmark(benchmark, uploaded, on),
            (Some(_), Some(benchmark)) => {
                self.error(benchmark.at, "a check has `tests` or `benchmark`, not both")
                    .hint("make it two checks");
                CheckKind::Plain
            }
        }
    }

    fn tests(&mut self, raw: &Located<RawTests>, uploaded: bool) -> CheckKind {
        let keys = [&*raw.reports, &*raw.base_reports, &*raw.head_reports];
        let reports = self.reports(raw.at, keys, uploaded);
        let has_base = !uploaded || raw.base_reports.is_some();
        let baseline = match &*raw.baseline {
            Some(chosen) if !has_base && chosen.value != BaselineMode::Never => {
                self.error(chosen.at, "the workflow gives no baseline")
                    .hint("add `base-reports`, or remove `baseline`");
                BaselineMode::Never
            }
            Some(chosen) => chosen.value,
            None if has_base => BaselineMode::default(),
            None => BaselineMode::Never,
        };
        if uploaded
            && let Some(retries) = &*raw.retries
            && retries.value > 0
        {
            self.error(retries.at, "a check with `workflow` cannot have `retries`")
                .hint("retry within the workflow");
        }
        if uploaded && let Some(base_tree) = &*raw.base_tree {
            self.error(base_tree.at, "a check with `workflow` cannot have `base-tree`")
                .hint("the workflow builds the base");
        }
        let rules = TestRules {
            baseline,
            retries: raw.retries.as_ref().map_or(0, |n| self.number("retries", n, 0..=MAX_RETRIES)),
            fail_on: self.choices(&raw.fail_on),
            allow: self.choices(&raw.allow),
            base_tree: raw.base_tree.as_ref().map(|chosen| chosen.value).unwrap_or_default(),
        };
        CheckKind::Tests { reports, rules }
    }

    /// The values are spelt as on the command line.
    fn choices<T: ValueEnum + Ord>(&mut self, list: &Option<YamlList>) -> BTreeSet<T> {
        let names: Vec<_> = T::value_variants().iter().filter_map(T::to_possible_value).collect();
        let names: Vec<&str> = names.iter().map(PossibleValue::get_name).collect();
        let mut chosen = BTreeSet::new();
        for text in self.optional_items(list) {
            match names.iter().position(|name| *name == text.value) {
                Some(index) => drop(chosen.insert(T::value_variants()[index].clone())),
                None => {
                    self.error(text.at, format!("unknown value `{text}`"))
                        .hint(suggest(&text, names.clone()));
                }
            }
        }
        chosen
    }

    fn benchmark(
        &mut self,
        raw: &Located<RawBenchmark>,
        uploaded: bool,
        on: &CheckTriggers,
    ) -> CheckKind {
        let keys = [&*raw.reports, &*raw.base_reports, &*raw.head_reports];
        let reports = self.reports(raw.at, keys, uploaded);
        if uploaded && raw.base_reports.is_none() && on.takes_pull_requests() {
            self.error(raw.at, "a pull request's benchmark has nothing to be compared with")
                .hint("measure `${{ base.sha }}` in the workflow too, and add `base-reports`");
        }
        let default = BenchRules::default();
        let max_rounds = raw.max_rounds.as_ref();
        let rules = BenchRules {
            threshold: self.amount(&raw.threshold).unwrap_or(default.threshold),
            min_delta: self.amount(&raw.min_delta),
            include: self.name_patterns(&raw.include),
            higher_is_better: self.name_patterns(&raw.higher_is_better),
            lower_is_better: self.name_patterns(&raw.lower_is_better),
            max_rounds: max_rounds
                .map_or(default.max_rounds, |n| self.number("max-rounds", n, 1..=MAX_ROUNDS)),
            trust_single_run: raw.trust_single_run.unwrap_or(default.trust_single_run),
            series: raw.series.as_ref().map_or(default.series, YamlText::to_string),
            allow: self.choices(&raw.allow),
        };
        CheckKind::Benchmark { reports, rules }
    }

    fn reports(&mut self, at: Location, keys: ReportKeys<'_>, uploaded: bool) -> ReportLocation {
        let reports =
            if uploaded { self.uploaded_reports(at, keys) } else { self.written_reports(at, keys) };
        reports.unwrap_or(ReportLocation::Written(Patterns::default()))
    }

    fn written_reports(&mut self, at: Location, keys: ReportKeys<'_>) -> Option<ReportLocation> {
        match keys {
            [Some(written), None, None] => {
                return Some(ReportLocation::Written(self.patterns(written, PatternUse::Reports)));
            }
            [_, Some(side), _] | [_, _, Some(side)] => self
                .error(side.at, "`base-reports` and `head-reports` are for a check with `workflow`")
                .hint("write `reports`: `run` writes the same files on each side"),
            [None, None, None] => self
                .error(at, "`reports` is missing")
                .hint("name what `run` writes, as in `reports: [results.json]`"),
        }
        None
    }

    fn uploaded_reports(&mut self, at: Location, keys: ReportKeys<'_>) -> Option<ReportLocation> {
        match keys {
            [head @ Some(_), base, None] | [None, base, head @ Some(_)] => {
                return Some(ReportLocation::Uploaded {
                    base: self.name_patterns(base),
                    head: self.name_patterns(head),
                });
            }
            [Some(_), _, Some(head)] => self
                .error(head.at, "`reports` and `head-reports` mean the same here")
                .hint("keep one of them"),
            [None, _, None] => self
                .error(at, "`head-reports` is missing")
                .hint("name files in the artifacts, as in `head-reports: ['**/head/*.json']`"),
        }
        None
    }

    fn name_patterns(&mut self, list: &Option<YamlList>) -> Patterns {
        list.as_ref().map_or_else(Patterns::default, |list| self.patterns(list, PatternUse::Names))
    }

    fn amount<T: FromStr<Err: Display>>(&mut self, text: &Option<YamlText>) -> Option<T> {
        let text = text.as_ref()?;
        let refuse = |cause: T::Err| {
            self.error(text.at, format!("`{text}` is not a valid amount")).hint(cause.to_string());
        };
        text.parse().map_err(refuse).ok()
    }
}
