//! A check's `inputs`.

use indexmap::IndexMap;
use regex::{Regex, RegexBuilder};

use super::PolicyValidator;
use crate::policy::{
    InputDefinition,
    inputs::ANCHORS,
    limits::{MAX_COMPILED_BYTES, MAX_INPUT_PATTERNS},
    raw::RawInput,
    yaml::{OrEmpty, YamlMap, YamlText},
};

impl PolicyValidator<'_> {
    pub(super) fn inputs(
        &mut self,
        raw: &YamlMap<OrEmpty<RawInput>>,
    ) -> IndexMap<String, InputDefinition> {
        self.variable_names("input", raw.keys());
        raw.0.iter().map(|(name, raw)| (name.value.clone(), self.input(name, raw))).collect()
    }

    fn input(&mut self, name: &YamlText, raw: &RawInput) -> InputDefinition {
        if name.value == "policy" {
            self.error(name.at, "an input cannot be named `policy`")
                .hint("`policy=head` in a command means the pull request's own policy; rename it");
        }
        let options = raw.options.as_ref().map_or_else(Vec::new, |list| self.nonempty_items(list));
        let input = InputDefinition {
            default: raw.default.as_ref().map_or_else(String::new, YamlText::to_string),
            description: raw.description.as_ref().map(|text| text.trim().into()),
            options: options.into_iter().map(|option| option.value).collect(),
            pattern: raw.pattern.as_ref().and_then(|pattern| self.expression(pattern)),
        };
        match (&*raw.default, input.problem_with(&input.default)) {
            (Some(default), Some(problem)) => self
                .error(default.at, format!("the default of `{name}` is not allowed: {problem}"))
                .hint("change the default, or allow it"),
            (None, Some(_)) if !input.options.is_empty() => self
                .error(name.at, format!("`{name}` has options but no default"))
                .hint(format!("add `default: {}`", input.options[0])),
            _ => {}
        }
        input
    }

    fn expression(&mut self, text: &YamlText) -> Option<Regex> {
        if !self.expressions.contains_key(text.as_str()) {
            if self.expressions.len() >= MAX_INPUT_PATTERNS {
                let message = format!("a policy has at most {MAX_INPUT_PATTERNS} input patterns");
                self.error(text.at, message);
                return None;
            }
            self.expressions.insert(text.value.clone(), anchored(text));
        }
        let compiled = self.expressions[text.as_str()].clone();
        compiled
            .map_err(|cause| self.error(text.at, format!("invalid regular expression: {cause}")))
            .ok()
    }
}

fn anchored(expression: &str) -> Result<Regex, String> {
    let compile = |text: &str| RegexBuilder::new(text).size_limit(MAX_COMPILED_BYTES).build();
    // The expression is first compiled alone: `a)|(b` is valid between the anchors, and escapes them.
    let compiled = compile(expression)
        .and_then(|_| compile(&format!("{}{expression}{}", ANCHORS.0, ANCHORS.1)));
    compiled.map_err(|error| match error {
        regex::Error::Syntax(drawing) => drawing.rsplit("error: ").take(1).collect(),
        _ => r"it is too large; before a count such as `{1,64}`, write `[A-Za-z0-9_]` for `\w`"
            .into(),
    })
}
