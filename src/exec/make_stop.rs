//! Telling from its error and its Makefile that `make` stopped with work left.

use std::{path::Path, sync::LazyLock};

use itertools::Itertools as _;
use regex::Regex;

use super::{
    early_stop::{is_suite, read_small_file, working_folders},
    shell_syntax::{commands_in, parse, words},
};
use crate::protocol::ScriptReach;

/// The target at which `make` stopped with work left. Its error says where that target's recipe is.
pub fn stopping_target(script: &str, log: &str, checkout: &Path) -> Option<ScriptReach> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^g?make: \*\*\* \[(.+):([0-9]+): (.+)\] Error")
            .expect("a valid expression")
    });
    let (_, [file, line, target]) = ERROR.captures_iter(log).last()?.extract();
    let tree = parse(script)?;
    let mut commands = commands_in(tree.root_node()).into_iter().map(|it| words(it, script));
    let call =
        commands.rfind(|it| it.iter().any(|word| word.ends_with("make"))).unwrap_or_default();

    let mut folders = working_folders(tree.root_node(), script, checkout);
    if let Some(folder) = call.iter().skip_while(|word| **word != "-C").nth(1) {
        folders.insert(0, checkout.join(folder));
    }
    let makefile = folders.iter().find_map(|folder| read_small_file(&folder.join(file)));

    let has_targets_left = match &makefile {
        _ if call.contains(&target) => has_target_after(target, call.iter().copied()),
        Some(makefile) => has_prerequisite_after(target, makefile),
        // Without the rules, a target that the script did not ask for may have others after it.
        None => !call.is_empty(),
    };
    let kept_going = call.iter().any(|word| matches!(*word, "-k" | "--keep-going"))
        || log.contains("not remade because of errors");
    let is_recipe_cut = has_suite_after(line.parse().ok()?, &makefile.unwrap_or_default());
    let has_work_left = is_recipe_cut || (has_targets_left && !kept_going);
    has_work_left.then(|| ScriptReach::MakeTarget(target.into()))
}

/// Whether the recipe runs a suite after its failing line.
fn has_suite_after(line: usize, makefile: &str) -> bool {
    let mut rest = makefile.lines().skip(line).take_while(|line| line.starts_with('\t'));
    rest.any(|line| is_suite(&line.split_whitespace().collect_vec()))
}

fn has_prerequisite_after(target: &str, makefile: &str) -> bool {
    let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '.', '#']));
    let mut lists = rules.filter_map(|rule| rule.split_once(':'));
    lists.any(|(_, prerequisites)| has_target_after(target, prerequisites.split_whitespace()))
}

fn has_target_after<'a>(target: &str, words: impl Iterator<Item = &'a str>) -> bool {
    let later = words.skip_while(|word| *word != target).skip(1);
    let mut later = later.take_while(|word| !word.starts_with(['#', ';']));
    later.any(|word| word.starts_with(char::is_alphabetic) && !word.contains('='))
}
