//! How well a policy's patterns fit the files that have changed.

use std::{cmp::Reverse, collections::BTreeMap};

use bstr::BString;
use itertools::Itertools as _;

use crate::{
    gate,
    gate::GateTrigger,
    model::{ChangeSet, ChangedPaths, Pattern, PatternFilter, Sha},
    policy::Policy,
};

/// In how many commits each path has changed.
#[derive(Debug, Default)]
pub struct ChangedFiles(BTreeMap<BString, usize>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnmatchedPattern {
    /// Such as `checks.unit.paths`.
    pub key: String,
    pub pattern: String,
    /// Whether it matches a file of the last commit, which then just has not changed.
    pub matches_a_file: bool,
}

impl ChangedFiles {
    pub fn add(&mut self, change: &ChangeSet) {
        let ChangedPaths::Complete(paths) = &change.paths else { return };
        for path in paths {
            *self.0.entry(path.clone()).or_default() += 1;
        }
    }

    /// The triggers that no changed file matched, and the `checkout` patterns that no file at all does.
    pub fn unmatched_patterns(&self, policy: &Policy, files: &[BString]) -> Vec<UnmatchedPattern> {
        let mut lists = Vec::new();
        for (name, patterns) in &policy.flags {
            lists.push((format!("flags.{name}"), patterns));
        }
        for (id, check) in &policy.checks {
            match &check.paths {
                PatternFilter::Everything => {}
                PatternFilter::Only(only) => lists.push((format!("checks.{id}.paths"), only)),
                PatternFilter::Except(except) => {
                    lists.push((format!("checks.{id}.paths-ignore"), except))
                }
            }
        }
        let has_changed = |pattern: &Pattern| self.0.keys().any(|path| pattern.covers(path));
        let is_there = |pattern: &Pattern| files.iter().any(|path| pattern.covers(path));
        let unmatched = |key: &str, pattern: &Pattern| UnmatchedPattern {
            key: key.into(),
            pattern: pattern.as_str().into(),
            matches_a_file: is_there(pattern),
        };

        let mut found = Vec::new();
        for (key, patterns) in lists {
            found.extend(
                patterns.0.iter().filter(|it| !has_changed(it)).map(|it| unmatched(&key, it)),
            );
        }
        for (id, check) in &policy.checks {
            for written in
                check.scripts().into_iter().flat_map(|scripts| scripts.checkout.entries())
            {
                if !written.iter().any(|it| is_there(it) || has_changed(it)) {
                    found.push(unmatched(&format!("checks.{id}.checkout"), &written[0]));
                }
            }
        }
        found
    }

    /// The files whose change alone starts no check, each with its count, the most changed first.
    pub fn uncovered(
        &self,
        policy: &Policy,
        commit: &Sha,
        triggers: &[GateTrigger],
    ) -> Vec<(String, usize)> {
        let is_covered = |path: &BString| {
            let alone = ChangeSet {
                against: commit.clone(),
                base: None,
                head: commit.clone(),
                paths: ChangedPaths::Complete(vec![path.clone()]),
            };
            gate::decide_for_any(policy, triggers, &alone).checks.values().any(|scope| scope.runs())
        };
        let uncovered = self.0.iter().filter(|(path, _)| !is_covered(path));
        uncovered
            .map(|(path, count)| (path.to_string(), *count))
            .sorted_by_key(|(_, count)| Reverse(*count))
            .collect()
    }
}
