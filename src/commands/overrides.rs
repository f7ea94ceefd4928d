//! Which overrides an `/override`, or a press of **Accept**, grants.

use itertools::Itertools as _;

use super::request::CommandRefusal;
use crate::{
    change::OverrideScope,
    job::CellKey,
    model::ROLLUP_NAME,
    plan::CellStatus,
    policy::{Policy, RepoRole, nearest},
};

/// Each with the name of what it makes green. `policy` is `None` if that is invalid.
pub(super) fn overrides_to_grant(
    name: &str,
    role: Option<RepoRole>,
    policy: Option<&Policy>,
    cells: Vec<CellStatus>,
) -> Result<Vec<(String, OverrideScope)>, CommandRefusal> {
    let mut granted = if name == ROLLUP_NAME {
        vec![(name.into(), OverrideScope::Rollup)]
    } else {
        let cells = cells_to_override(name, policy.ok_or(CommandRefusal::InvalidPolicy)?, cells)?;
        cells.into_iter().map(|cell| (cell.name.clone(), override_scope(cell))).collect()
    };

    // Any writer may accept a slowdown or a removal.
    let needed = policy.map_or(RepoRole::Admin, |policy| policy.override_needs);
    if needed == RepoRole::Admin && role != Some(RepoRole::Admin) {
        granted.retain(|(_, scope)| {
            matches!(scope, OverrideScope::Regression { .. } | OverrideScope::Removal { .. })
        });
    }
    if granted.is_empty() {
        return Err(CommandRefusal::Needs(needed));
    }
    Ok(granted)
}

/// The cells that go by `name` and are not green.
fn cells_to_override(
    name: &str,
    policy: &Policy,
    mut cells: Vec<CellStatus>,
) -> Result<Vec<CellStatus>, CommandRefusal> {
    cells.retain(CellStatus::may_be_overridden);
    let names = |cell: &CellStatus| {
        let check = &policy.checks[&cell.key.check];
        [check.id.to_string(), check.name.clone(), cell.check_run_name().into(), cell.name.clone()]
    };
    let known = cells.iter().flat_map(names).chain([ROLLUP_NAME.into()]).collect_vec();
    cells.retain(|cell| names(cell).iter().any(|known| known == name));
    if cells.is_empty() {
        let nearest = nearest(name, known.iter().map(String::as_str)).map(Into::into);
        return Err(CommandRefusal::NoSuchCheck { name: name.into(), nearest });
    }
    cells.retain(|cell| !cell.check_run_state().is_green());
    if cells.is_empty() {
        return Err(CommandRefusal::AlreadyGreen(name.into()));
    }
    Ok(cells)
}

/// The narrowest override that makes the cell green.
fn override_scope(status: CellStatus) -> OverrideScope {
    let CellKey { check, matrix: cell, .. } = status.key;
    if status.state.is_regression() {
        OverrideScope::Regression { check, cell }
    } else if status.state.is_removal() {
        OverrideScope::Removal { check, cell }
    } else {
        OverrideScope::Cell { check, cell }
    }
}
