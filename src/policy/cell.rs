//! A cell of a matrix, and how it is named.

use indexmap::IndexMap;
use itertools::Itertools as _;

/// One combination of a matrix, in the policy's order. A check without a matrix has one, empty.
pub type MatrixCell = IndexMap<String, String>;

/// `h100, rhel-9.5`
pub fn cell_values(cell: &MatrixCell) -> String {
    cell.values().join(", ")
}

/// `NAME (h100, rhel-9.5)`, or the name alone without values.
pub fn with_cell(name: &str, values: &str) -> String {
    if values.is_empty() { name.into() } else { format!("{name} ({values})") }
}

/// Whether two cells have the same value on every axis that both have.
pub fn agree(one: &MatrixCell, other: &MatrixCell) -> bool {
    one.iter().all(|(axis, value)| other.get(axis).is_none_or(|theirs| theirs == value))
}
