//! `checkout` and `reuse`, and what would keep a pass from ever being reused.

use std::time::Duration;

use indexmap::IndexMap;

use super::validator::{PolicyValidator, Switch};
use crate::{
    model::{CheckId, Pattern, PatternUse, Patterns},
    policy::{
        limits::MAX_REUSE_AGE,
        raw::RawCheck,
        template::{TemplatePiece, TextTemplate},
        valid::{Check, CheckWork, Policy},
        yaml::YamlText,
    },
};

/// Images and drivers move without a change to the repository.
const USUAL_MAX_AGE: Duration = Duration::from_hours(7 * 24);

const NAMES_OF_THE_CHANGE: [(&str, TemplatePiece); 4] = [
    ("id", TemplatePiece::Id),
    ("pr", TemplatePiece::Pr),
    ("head.sha", TemplatePiece::HeadSha),
    ("base.sha", TemplatePiece::BaseSha),
];

/// Without them, a diff linter finds nothing to object to, and passes.
const VARIABLES_OF_THE_DIFF: [&str; 2] = ["PROOFGATE_BASE_SHA", "PROOFGATE_CHANGED_FILES"];

impl PolicyValidator<'_> {
    pub(super) fn checkout(&mut self, raw: &RawCheck) -> Patterns {
        let Some(list) = &*raw.checkout else { return Patterns::default() };
        let items = self.nonempty_items(list);
        let patterns = Patterns(items.iter().flat_map(|item| self.checkout_item(item)).collect());
        if !patterns.is_empty() && patterns.0.iter().all(Pattern::is_negated) {
            self.error(list.at, "`checkout` only leaves files out").hint("put `'**'` first");
        }
        patterns
    }

    /// A plain path may be a file or a folder. A pattern with a trap is refused, as the job would
    /// lack files and might pass for it.
    fn checkout_item(&mut self, text: &YamlText) -> Vec<Pattern> {
        let source = text.trim_end_matches('/');
        let compiled = self.compile(source).and_then(|pattern| {
            if pattern.literal().is_none() && source == text.as_str() {
                return Ok(vec![pattern]);
            }
            Ok(vec![pattern, self.compile(&format!("{source}/**"))?])
        });
        let patterns = match compiled {
            Ok(patterns) => patterns,
            Err(cause) => {
                self.error(text.at, cause);
                return Vec::new();
            }
        };
        if let Some(trap) = patterns[0].trap(PatternUse::Paths) {
            self.error(text.at, format!("in `{text}`, {}", trap.cause())).hint(trap.hint());
        } else if patterns.iter().all(|pattern| self.unmatched(pattern).is_some())
            && let Some((message, hint)) = self.unmatched(&patterns[0])
        {
            self.warn(text.at, message).hint(hint);
        }
        patterns
    }

    pub(super) fn reuse(&mut self, raw: &RawCheck) -> Option<Duration> {
        let reuse = raw.reuse.as_ref()?;
        let max_age = match self.switch("reuse", reuse, "{ max-age: 3d }") {
            Switch::Off => return None,
            Switch::On => None,
            Switch::With(fields) => fields.max_age.as_ref(),
        };
        if raw.benchmark.is_some() {
            self.error(reuse.at, "a benchmark is never reused")
                .hint("remove `reuse`; a build that the benchmark needs may have it");
        }
        Some(max_age.map_or(USUAL_MAX_AGE, |text| self.duration(text, MAX_REUSE_AGE)))
    }

    pub(super) fn reusable_checks(&mut self, written: &[(YamlText, RawCheck)], policy: &Policy) {
        for (id, raw) in written {
            let (Some(check), Some(reuse)) = (policy.checks.get(id.as_str()), &*raw.reuse) else {
                continue;
            };
            if check.reuse_for().is_none() {
                continue;
            }
            let in_templates = NAMES_OF_THE_CHANGE
                .iter()
                .filter(|(_, piece)| templates_of(check).any(|template| template.uses(piece)));
            let in_scripts = VARIABLES_OF_THE_DIFF.iter().filter(|name| relies_on(check, name));
            for name in in_templates.map(|(name, _)| name).chain(in_scripts) {
                self.error(reuse.at, format!("a check with `reuse` does not get `{name}`"))
                    .hint("its pass stands for other commits too; remove one of the two");
            }
            for need in check.needs.iter().filter_map(|need| policy.checks.get(need)) {
                if let Some((message, hint)) = obstacle(check, need) {
                    self.warn(reuse.at, message).hint(hint);
                }
            }
        }
    }
}

/// A pass must not outlive the outputs that it got. Each check follows those that it needs.
pub(super) fn limit_reuse_by_builds(checks: &mut IndexMap<CheckId, Check>) {
    for place in 0..checks.len() {
        let needs = checks[place].needs.iter().filter_map(|id| checks.get(id));
        let shortest = needs.filter(|need| need.has_outputs()).filter_map(Check::reuse_for).min();
        if let (CheckWork::Exec(work), Some(shortest)) = (&mut checks[place].work, shortest) {
            work.reuse_for = work.reuse_for.map(|own| own.min(shortest));
        }
    }
}

/// `${NAME:-default}` and its like show that the author expects the variable to be unset.
fn relies_on(check: &Check, variable: &str) -> bool {
    let Some(scripts) = check.scripts() else { return false };
    scripts.run.as_slice().iter().chain(&scripts.build).any(|script| {
        let mut mentions = script.split(variable).skip(1);
        mentions.any(|rest| !rest.trim_start_matches(':').starts_with(['-', '+']))
    })
}

fn templates_of(check: &Check) -> impl Iterator<Item = &TextTemplate> {
    let mut templates = Vec::new();
    if let CheckWork::Exec(work) = &check.work {
        templates.extend(work.env.values());
        if let Some(container) = &work.container {
            templates.push(&container.image);
            templates.extend(&container.options);
        }
    }
    templates.into_iter()
}

/// A message and a hint, if the need's fingerprint changes more often than the author may think.
fn obstacle(check: &Check, need: &Check) -> Option<(String, String)> {
    let has_checkout = |check: &Check| check.scripts().is_some_and(|it| !it.checkout.is_empty());
    let Check { id, .. } = check;
    if need.depends_on_commit() {
        let hint = match need.scripts() {
            Some(_) => format!("its outputs may hold the commit's id; give `{}` `reuse`", need.id),
            None => "a workflow may do anything with its commit".into(),
        };
        return Some((format!("`{id}` is never reused, since it needs `{}`", need.id), hint));
    }
    (has_checkout(check) && !has_checkout(need)).then(|| {
        let message = format!("any file runs `{id}` again, since it needs `{}`", need.id);
        (message, format!("give `{}` a `checkout` too", need.id))
    })
}
