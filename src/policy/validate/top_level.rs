//! The keys at the top of a policy.

use std::collections::BTreeMap;

use super::reuse::limit_reuse_by_builds;
use super::{PolicyValidator, check::PolicyDefaults};
use crate::{
    model::{PatternUse, Patterns},
    policy::{Policy, RepoRole, limits::MAX_CHECKS, raw::RawPolicy},
};

impl PolicyValidator<'_> {
    pub fn policy(&mut self, raw: &RawPolicy) -> Policy {
        let flags = self.flags(raw);
        let on = self.default_triggers(raw.on.as_ref());
        let runners = self.runners(&raw.runners);
        let written = &raw.checks.value.0;
        if written.is_empty() {
            self.error(raw.checks.at, "the policy has no checks")
                .hint("add one: an id, and under it `runner` and `run`");
        }
        if let Some((id, _)) = written.get(MAX_CHECKS) {
            self.error(id.at, format!("a policy has at most {MAX_CHECKS} checks"));
        }
        let defaults = PolicyDefaults { policy: raw, on: &on, runners: &runners };
        let written = &written[..written.len().min(MAX_CHECKS)];
        let mut checks: Vec<_> =
            written.iter().map(|(id, raw)| self.check(id, raw, &defaults)).collect();
        self.check_run_names(written, &mut checks);
        let mut checks = self.in_order(written, checks);
        limit_reuse_by_builds(&mut checks);
        let policy =
            Policy { checks, flags, override_needs: raw.override_needs.unwrap_or(RepoRole::Admin) };
        self.needed_cells(written, &policy);
        self.reusable_checks(written, &policy);
        policy
    }

    fn flags(&mut self, raw: &RawPolicy) -> BTreeMap<String, Patterns> {
        self.variable_names("flag", raw.flags.keys());
        let flags = raw.flags.0.iter();
        flags
            .map(|(name, list)| (name.value.clone(), self.patterns(list, PatternUse::Paths)))
            .collect()
    }
}
