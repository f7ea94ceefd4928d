//! `if`: the flags and labels that a check asks for.

use super::validator::PolicyValidator;
use crate::{
    policy::diagnostic::suggest,
    policy::raw::{RawCheck, RawPolicy},
    policy::valid::CheckCondition,
    policy::yaml::{YamlList, YamlShape},
};

impl PolicyValidator<'_> {
    pub(super) fn condition(&mut self, check: &RawCheck, policy: &RawPolicy) -> CheckCondition {
        let Some(written) = &*check.condition else { return CheckCondition::default() };
        let raw = match &written.value {
            YamlShape::Map(raw)
                if raw.flags.is_some() || raw.not_flags.is_some() || raw.labels.is_some() =>
            {
                raw
            }
            _ => {
                self.error(written.at, "`if` takes `flags`, `not-flags` or `labels`").hint(
                    "there are no expressions; write `if: { flags: [core], labels: [ci-gpu] }`",
                );
                return CheckCondition::default();
            }
        };
        let labels = raw.labels.as_ref().map_or_else(Vec::new, |list| self.nonempty_items(list));
        for label in labels.iter().filter(|label| label.trim().is_empty()) {
            self.error(label.at, "a label is empty");
        }
        let condition = CheckCondition {
            flags: self.flag_names(&raw.flags, policy),
            not_flags: self.flag_names(&raw.not_flags, policy),
            labels: labels.iter().map(|label| label.trim().to_owned()).collect(),
        };
        let is_refused = |flag| condition.not_flags.contains(flag);
        if !condition.flags.is_empty() && condition.flags.iter().all(is_refused) {
            self.error(written.at, "this `if` never holds")
                .hint("each of its `flags` is under `not-flags` too");
        }
        condition
    }

    fn flag_names(&mut self, list: &Option<YamlList>, policy: &RawPolicy) -> Vec<String> {
        let names = list.as_ref().map_or_else(Vec::new, |list| self.nonempty_items(list));
        for name in &names {
            if !policy.flags.names().any(|known| known == name.as_str()) {
                self.error(name.at, format!("there is no flag `{name}` under `flags`"))
                    .hint(suggest(name, policy.flags.names()));
            }
        }
        names.into_iter().map(|name| name.value).collect()
    }
}
