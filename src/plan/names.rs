//! The names of check runs.

use itertools::Itertools as _;

use crate::{
    job::CellKey,
    model::Digest,
    policy::{Check, CheckRunLayout, MatrixCell},
    run_reason::RunReason,
};

/// Inputs longer than this are shortened in a check run's name.
const MAX_INPUTS_IN_NAME: usize = 80;

pub(super) fn check_run_name(check: &Check, key: &CellKey, reason: &RunReason) -> String {
    let mut name = check.cell_name(&key.matrix);
    let defaults = check.default_inputs();
    let chosen = key.inputs.iter().filter(|(input, value)| defaults.get(*input) != Some(value));
    let chosen = chosen.map(|(input, value)| format!("{input}={value}")).join(" ");
    if chosen.len() > MAX_INPUTS_IN_NAME {
        let start = &chosen[..chosen.floor_char_boundary(MAX_INPUTS_IN_NAME)];
        name += &format!(" [{start}… {}]", &Digest::of(&key.inputs).as_str()[..8]);
    } else if !chosen.is_empty() {
        name += &format!(" [{chosen}]");
    }
    if key.own_policy { name + " [preview]" } else { name + &reason.check_run_suffix() }
}

/// `None` if the cell has a check run to itself.
pub(super) fn shared_check_run_name(
    check: &Check,
    key: &CellKey,
    reason: &RunReason,
) -> Option<String> {
    if check.check_runs == CheckRunLayout::PerCell || key.matrix.is_empty() {
        return None;
    }
    Some(check_run_name(check, &CellKey { matrix: MatrixCell::new(), ..key.clone() }, reason))
}
