//! Names that become check runs, environment variables and words in a command.

use std::collections::HashMap;

use super::PolicyValidator;
use crate::{
    model::{CheckId, ROLLUP_NAME},
    policy::limits::MAX_TOTAL_SHARDS,
    policy::{
        Check, as_variable,
        limits::{MAX_NAME_BYTES, MAX_TOTAL_CELLS},
        raw::RawCheck,
        valid::CheckRunLayout,
        yaml::YamlText,
    },
};

const RESERVED_ENDINGS: [&str; 4] = [" [push]", " [schedule]", " [manual]", " [preview]"];

fn is_word(name: &str, punctuation: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

impl PolicyValidator<'_> {
    pub(super) fn check_id(&mut self, id: &YamlText) {
        if !is_word(id, "_-.") {
            self.error(id.at, format!("`{id}` cannot be a check's id"))
                .hint("use letters, digits, `-`, `_` and `.`; `name` takes any text");
        }
    }

    /// Names of inputs, axes and flags, which scripts get in capitals with `_` for `-`.
    pub(super) fn variable_names<'t>(
        &mut self,
        what: &str,
        names: impl Iterator<Item = &'t YamlText>,
    ) {
        let mut seen = HashMap::new();
        for name in names {
            if !is_word(name, "_-") {
                self.error(name.at, format!("`{name}` is not a valid {what} name"))
                    .hint("use letters, digits, `-` and `_`");
            }
            let first = *seen.entry(as_variable(name)).or_insert(name);
            if first.value != name.value {
                let variable = as_variable(&format!("proofgate_{what}_{name}"));
                self.error(name.at, format!("`{first}` and `{name}` would both set `{variable}`"))
                    .hint("rename one of them");
            }
        }
    }

    pub(super) fn env_name(&mut self, name: &YamlText) {
        if !is_word(name, "_") || name.starts_with(|c: char| c.is_ascii_digit()) {
            self.error(name.at, format!("`{name}` cannot be an environment variable"))
                .hint("use letters, digits and `_`, and no digit first");
        } else if as_variable(name).starts_with("PROOFGATE_") {
            self.error(name.at, format!("`{name}` starts with `PROOFGATE_`, which is reserved"))
                .hint("choose another name");
        }
    }

    pub(super) fn check_run_names(
        &mut self,
        written: &[(YamlText, RawCheck)],
        checks: &mut [Check],
    ) {
        let mut owners = HashMap::new();
        let mut total = 0;
        let mut total_shards = 0;
        for ((id, raw), check) in written.iter().zip(&*checks) {
            total += check.cells.len();
            if total > MAX_TOTAL_CELLS {
                self.error(id.at, format!("a policy has at most {MAX_TOTAL_CELLS} cells in all"));
                return;
            }
            let shards = check.scripts().and_then(|scripts| scripts.shards).unwrap_or(1);
            total_shards += check.cells.len().saturating_mul(shards as usize);
            if total_shards > MAX_TOTAL_SHARDS {
                self.error(id.at, format!("a policy has at most {MAX_TOTAL_SHARDS} shards in all"));
                return;
            }
            let problem = check.cells.iter().find_map(|cell| {
                let name = check.cell_name(cell);
                unusable(&name).or_else(|| claim(&mut owners, &name, &check.id))
            });
            if let Some((message, hint)) = unusable(&check.name).or(problem) {
                self.error(raw.name.as_ref().unwrap_or(id).at, message).hint(hint);
            }
        }

        for ((id, raw), check) in written.iter().zip(checks) {
            if check.check_runs == CheckRunLayout::PerCell || check.cells[0].is_empty() {
                continue;
            }
            let Some((message, hint)) = claim(&mut owners, &check.name, &check.id) else {
                continue;
            };
            if raw.check_runs.is_some() {
                self.error(raw.name.as_ref().unwrap_or(id).at, message).hint(hint);
            } else {
                // The default does not make a policy invalid.
                check.check_runs = CheckRunLayout::PerCell;
            }
        }
    }
}

/// A message and a hint.
type NameProblem = (String, &'static str);

/// Records the check as the name's owner. Branch rules do not tell names apart by case.
fn claim(owners: &mut HashMap<String, CheckId>, name: &str, id: &CheckId) -> Option<NameProblem> {
    let owner = owners.insert(name.to_lowercase(), id.clone())?;
    if owner == *id {
        let message = format!("two cells of `{id}` are both named `{name}`");
        return Some((
            message,
            "remove the repeated cell from the matrix, or tell the two apart in `name`",
        ));
    }
    let message = format!("`{owner}` and `{id}` would both report as `{name}`");
    Some((message, "give one of them another `name`"))
}

fn unusable(name: &str) -> Option<NameProblem> {
    let folded = name.to_lowercase();
    let is_ours = matches!(folded.strip_prefix(ROLLUP_NAME), Some("" | " dashboard" | " policy"));
    if is_ours || RESERVED_ENDINGS.iter().any(|ending| folded.ends_with(ending)) {
        let message = format!("Proofgate keeps the name `{name}` for its own check runs");
        return Some((message, "choose another `name`"));
    }

    if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
        let message = format!("{name:?} cannot name a check run");
        return Some((message, "write one line, with no space at its ends"));
    }
    if name.len() > MAX_NAME_BYTES {
        let message = format!(
            "a check run's name has at most {MAX_NAME_BYTES} bytes, and this has more: `{name}`"
        );
        return Some((message, "shorten `name` or the matrix's values"));
    }
    None
}
