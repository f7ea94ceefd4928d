//! `needs`: every check after those it needs, and otherwise in the file's order.

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::PolicyValidator;
use crate::{
    model::CheckId,
    policy::{Check, diagnostic::suggest, raw::RawCheck, yaml::YamlText},
};

/// For each check, the index of each need and the text that names it.
type Needs = Vec<Vec<(usize, YamlText)>>;

impl PolicyValidator<'_> {
    pub(super) fn in_order(
        &mut self,
        written: &[(YamlText, RawCheck)],
        mut checks: Vec<Check>,
    ) -> IndexMap<CheckId, Check> {
        let needs: Needs = written.iter().map(|(_, raw)| self.needs(raw, written)).collect();
        let mut order = Vec::new();
        for (index, check) in checks.iter_mut().enumerate() {
            check.needs = needs[index].iter().map(|(_, id)| CheckId::new(id.as_str())).collect();
            self.place_after_needs(index, written, &needs, &mut Vec::new(), &mut order);
        }
        let mut ranked: Vec<_> = checks.into_iter().enumerate().collect();
        ranked.sort_by_cached_key(|(index, _)| order.iter().position(|placed| placed == index));
        ranked.into_iter().map(|(_, check)| (check.id.clone(), check)).collect()
    }

    fn needs(&mut self, raw: &RawCheck, all: &[(YamlText, RawCheck)]) -> Vec<(usize, YamlText)> {
        let ids = || all.iter().map(|(id, _)| id.as_str());
        let mut needs: Vec<(usize, YamlText)> = Vec::new();
        for need in self.optional_items(&raw.needs) {
            match ids().position(|id| id == need.value) {
                Some(index) if needs.iter().any(|(known, _)| *known == index) => {}
                Some(index) => needs.push((index, need)),
                None => {
                    let message = format!("there is no check with the id `{need}`");
                    self.error(need.at, message).hint(suggest(&need, ids()));
                    break;
                }
            }
        }
        needs
    }

    fn place_after_needs(
        &mut self,
        index: usize,
        written: &[(YamlText, RawCheck)],
        needs: &Needs,
        path: &mut Vec<usize>,
        order: &mut Vec<usize>,
    ) {
        if order.contains(&index) {
            return;
        }
        path.push(index);
        for (need, text) in &needs[index] {
            let Some(start) = path.iter().position(|step| step == need) else {
                self.place_after_needs(*need, written, needs, path, order);
                continue;
            };
            let circle = path[start..].iter().map(|&step| &written[step].0).join(" → ");
            self.error(text.at, format!("`needs` goes in a circle: {circle} → {text}"))
                .hint("remove one of these needs");
            break;
        }
        path.pop();
        order.push(index);
    }
}
