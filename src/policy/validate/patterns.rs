//! Lists of patterns, and the traps in GitHub's grammar for them.

use super::PolicyValidator;
use crate::{
    model::{Pattern, PatternFilter, PatternTrap, PatternTrapKind, PatternUse, Patterns},
    policy::{
        limits::{MAX_PATTERN_BYTES, MAX_PATTERNS},
        yaml::{YamlList, YamlText},
    },
};

impl PolicyValidator<'_> {
    pub(super) fn filter(
        &mut self,
        key: &str,
        only: &Option<YamlList>,
        except: &Option<YamlList>,
        used_for: PatternUse,
    ) -> PatternFilter {
        match (only, except) {
            (None, None) => PatternFilter::Everything,
            (Some(only), None) => PatternFilter::Only(self.patterns(only, used_for)),
            (None, Some(except)) => PatternFilter::Except(self.patterns(except, used_for)),
            (Some(_), Some(except)) => {
                self.error(except.at, format!("`{key}` and `{key}-ignore` exclude each other"))
                    .hint(format!("keep `{key}`, and add these to its end with a leading `!`"));
                PatternFilter::Everything
            }
        }
    }

    pub(super) fn patterns(&mut self, list: &YamlList, used_for: PatternUse) -> Patterns {
        let items = self.nonempty_items(list);
        if let Some(first) = items.first()
            && items.iter().all(|item| item.starts_with('!'))
        {
            let trap =
                PatternTrap { pattern: first.value.clone(), kind: PatternTrapKind::OnlyNegations };
            self.warn(first.at, trap.cause()).hint(trap.hint());
        }
        Patterns(items.iter().filter_map(|item| self.pattern(item, used_for)).collect())
    }

    fn pattern(&mut self, text: &YamlText, used_for: PatternUse) -> Option<Pattern> {
        let source =
            if used_for == PatternUse::Reports { self.report_path(text)? } else { text.as_str() };
        let pattern = self.compile(source).map_err(|cause| self.error(text.at, cause)).ok()?;
        if let Some(trap) = pattern.trap(used_for) {
            self.warn(text.at, format!("in `{source}`, {}", trap.cause())).hint(trap.hint());
        } else if used_for == PatternUse::Paths
            && let Some((message, hint)) = self.unmatched(&pattern)
        {
            self.warn(text.at, message).hint(hint);
        }
        Some(pattern)
    }

    pub(super) fn compile(&mut self, source: &str) -> Result<Pattern, String> {
        if let Some(pattern) = self.patterns.get(source) {
            return Ok(pattern.clone());
        }
        if source.contains("${{") {
            return Err("`${{ }}` is not filled in within a pattern".into());
        }
        self.pattern_bytes += source.len();
        if self.patterns.len() >= MAX_PATTERNS || self.pattern_bytes > MAX_PATTERN_BYTES {
            let size = MAX_PATTERN_BYTES / 1024;
            return Err(format!(
                "a policy has at most {MAX_PATTERNS} patterns, of {size} KiB in all"
            ));
        }
        let pattern: Pattern =
            source.parse().map_err(|cause| format!("invalid pattern `{source}`: {cause}"))?;
        self.patterns.insert(source.into(), pattern.clone());
        Ok(pattern)
    }

    /// `exec` deletes what a report path matches before each run, so it must match nothing else.
    fn report_path<'t>(&mut self, text: &'t YamlText) -> Option<&'t str> {
        let path = text.trim_start_matches("./").trim_end_matches('/');
        let segments = || path.trim_start_matches('!').split(['/', '\\']);
        let is_absolute = text.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
        let (cause, hint) = if is_absolute || segments().any(|s| matches!(s, ".." | ".git")) {
            (
                "leaves the working tree",
                "write the report inside the checkout, and give its path from there",
            )
        } else if segments().all(|s| matches!(s, "" | "." | "*" | "**")) {
            ("is the whole checkout", "name the reports alone: they are deleted before each run")
        } else if path.starts_with('$') && !path.starts_with("${{") {
            ("starts with a variable, which is not expanded", "give its path from the checkout")
        } else {
            return Some(path);
        };
        self.error(text.at, format!("the report path `{text}` {cause}")).hint(hint);
        None
    }

    /// A message and a hint, if the pattern matches none of the repository's files.
    pub(super) fn unmatched(&self, pattern: &Pattern) -> Option<(String, String)> {
        let paths = self.paths?;
        if paths.iter().any(|path| pattern.covers(path)) {
            return None;
        }
        let text = pattern.as_str();
        let body = text.trim_start_matches('!');
        let folder = format!("{body}/");
        let hint = if paths.iter().any(|path| path.starts_with(folder.as_bytes())) {
            format!("it is a folder; write `{text}/**` for the files in it")
        } else if !body.contains('/') && !body.starts_with("**") {
            format!("it covers only the top folder; `**/{body}` covers all")
        } else {
            "a pattern covers a whole path from the repository's root, and case counts".into()
        };
        Some((format!("`{text}` matches no file in the repository"), hint))
    }
}
