//! Names that become check runs, environment variables and words in a command.

use std::collections::HashMap;

use super::Validator;
use crate::{
    model::ROLLUP_NAME,
    policy::{
        Check, as_variable,
        limits::{MAX_NAME_BYTES, MAX_TOTAL_CELLS},
        raw,
        yaml::YamlText,
    },
};

const RESERVED_ENDINGS: [&str; 4] = [" [push]", " [schedule]", " [manual]", " [preview]"];

fn is_word(name: &str, punctuation: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

impl Validator<'_> {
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
        written: &[(YamlText, raw::RawCheck)],
        checks: &[Check],
    ) {
        let mut owners = HashMap::new();
        let mut total = 0;
        for ((id, raw), check) in written.iter().zip(checks) {
            total += check.cells.len();
            if total > MAX_TOTAL_CELLS {
                self.error(id.at, format!("a policy has at most {MAX_TOTAL_CELLS} cells in all"));
                return;
            }
            let fault = check.cells.iter().find_map(|cell| {
                let name = check.cell_name(cell);
                // Branch rules do not tell names apart by case.
                unusable(&name).or_else(|| match owners.insert(name.to_lowercase(), &check.id)? {
                    owner if *owner == check.id => Some((
                        format!("two cells of `{id}` are both named `{name}`"),
                        "remove the repeated cell from the matrix",
                    )),
                    owner => Some((
                        format!("`{owner}` and `{id}` would both report as `{name}`"),
                        "give one of them another `name`",
                    )),
                })
            });
            if let Some((message, hint)) = unusable(&check.name).or(fault) {
                self.error(raw.name.as_ref().unwrap_or(id).at, message).hint(hint);
            }
        }
    }
}

fn unusable(name: &str) -> Option<(String, &'static str)> {
    let folded = name.to_lowercase();
    let is_ours = matches!(folded.strip_prefix(ROLLUP_NAME), Some("" | " dashboard" | " policy"));
    if is_ours || RESERVED_ENDINGS.iter().any(|ending| folded.ends_with(ending)) {
        Some((
            format!("Proofgate keeps the name `{name}` for its own check runs"),
            "choose another `name`",
        ))
    } else if name.contains("${{") {
        Some((
            "`${{ }}` is not filled in within a name".into(),
            "a cell's values are added to the name for you",
        ))
    } else if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
        Some((
            format!("{name:?} cannot name a check run"),
            "write one line, with no space at its ends",
        ))
    } else if name.len() > MAX_NAME_BYTES {
        Some((
            format!(
                "a check run's name has at most {MAX_NAME_BYTES} bytes, and this has more: `{name}`"
            ),
            "shorten `name` or the matrix's values",
        ))
    } else {
        None
    }
}
