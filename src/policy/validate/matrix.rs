//! `matrix`: a list of cells, or axes to combine.

use itertools::Itertools as _;
use serde_saphyr::Location;

use super::PolicyValidator;
use crate::{
    policy::cell::agree,
    policy::limits::MAX_COMBINATIONS,
    policy::raw::RawAxis,
    policy::{
        MatrixCell,
        limits::{MAX_AXES, MAX_CELLS, MAX_NAME_BYTES},
        raw::RawMatrix,
        yaml::{Located, YamlMap, YamlShape, YamlText},
    },
};

impl PolicyValidator<'_> {
    /// An invalid matrix gives no cells, so that it causes no further errors about names.
    pub(super) fn cells(&mut self, matrix: Option<&RawMatrix>) -> Vec<MatrixCell> {
        let Some(matrix) = matrix else { return vec![MatrixCell::new()] };
        match &matrix.value {
            YamlShape::List(cells) if !cells.is_empty() => self.listed_cells(matrix.at, cells),
            YamlShape::Map(axes) if !axes.0.is_empty() => self.combined_cells(matrix.at, axes),
            _ => {
                self.error(matrix.at, "the matrix has no cells")
                    .hint("write axes, as in `{ os: [a, b] }`, or cells, as in `[{ os: a }]`");
                Vec::new()
            }
        }
    }

    fn listed_cells(
        &mut self,
        at: Location,
        cells: &[Located<YamlMap<YamlText>>],
    ) -> Vec<MatrixCell> {
        let axes = cells.iter().map(|cell| cell.0.len()).max().unwrap_or(0);
        if !self.fits(at, cells.len(), axes) {
            return Vec::new();
        }
        self.variable_names("matrix", cells.iter().flat_map(|cell| cell.keys()));
        cells.iter().map(|cell| self.listed_cell(cell)).collect()
    }

    fn listed_cell(&mut self, cell: &YamlMap<YamlText>) -> MatrixCell {
        cell.0.iter().map(|(axis, value)| (axis.value.clone(), self.cell_value(value))).collect()
    }

    fn combined_cells(&mut self, at: Location, keys: &YamlMap<RawAxis>) -> Vec<MatrixCell> {
        if let Some(key) = keys.keys().find(|key| key.as_str() == "include") {
            self.error(key.at, "a matrix has no `include`")
                .hint("list the cells that you want, as in `matrix: [{ os: a, gpu: b }]`");
            return Vec::new();
        }
        let (exclude, axes): (Vec<_>, Vec<_>) =
            keys.0.iter().partition(|(key, _)| key.as_str() == "exclude");
        self.variable_names("matrix", axes.iter().map(|(axis, _)| axis));
        let values: Vec<Vec<YamlText>> =
            axes.iter().map(|(_, list)| self.nonempty_items(list)).collect();
        let count = values.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let may_shrink = !exclude.is_empty() && count <= MAX_COMBINATIONS;
        if count == 0 || !self.fits(at, if may_shrink { 0 } else { count }, values.len()) {
            return Vec::new();
        }
        let mut entries_by_axis = Vec::new();
        for ((axis, _), values) in axes.iter().zip(&values) {
            let axis = &axis[..axis.floor_char_boundary(MAX_NAME_BYTES)];
            let entries = values.iter().map(|value| (axis.to_owned(), self.cell_value(value)));
            entries_by_axis.push(entries.collect_vec());
        }
        let combinations = entries_by_axis.into_iter().multi_cartesian_product();
        let mut cells = combinations.map(MatrixCell::from_iter).collect_vec();
        if let Some((_, list)) = exclude.first() {
            let excluded = self.excluded(list, &cells);
            cells.retain(|cell| !excluded.iter().any(|values| agree(values, cell)));
            if cells.is_empty() {
                self.error(list.at, "`exclude` leaves no cell");
            }
        }
        if self.fits(at, cells.len(), 0) { cells } else { Vec::new() }
    }

    /// An entry that matches no cell is a mistake, most often a misspelt value.
    fn excluded(&mut self, list: &RawAxis, cells: &[MatrixCell]) -> Vec<MatrixCell> {
        const HINT: &str = "write a list, as in `exclude: [{ os: a, gpu: b }]`";
        let entries = match &list.value {
            YamlShape::List(entries) if entries.len() <= MAX_CELLS => entries,
            _ => {
                self.error(list.at, format!("`exclude` is a list of at most {MAX_CELLS} entries"))
                    .hint(HINT);
                return Vec::new();
            }
        };
        let mut excluded = Vec::new();
        for entry in entries {
            let values = match &entry.value {
                YamlShape::Map(values) if !values.0.is_empty() => self.listed_cell(values),
                _ => {
                    self.error(entry.at, "expected axes with values here").hint(HINT);
                    continue;
                }
            };
            let is_named = |cell: &MatrixCell| {
                values.iter().all(|(axis, value)| cell.get(axis) == Some(value))
            };
            if cells.iter().any(is_named) {
                excluded.push(values);
            } else {
                self.error(entry.at, "this matches no cell of the matrix")
                    .hint("see that its axes and values are spelt as in the matrix");
            }
        }
        excluded
    }

    fn cell_value(&mut self, value: &YamlText) -> String {
        if value.len() > MAX_NAME_BYTES {
            self.error(value.at, format!("a matrix value has at most {MAX_NAME_BYTES} bytes"))
                .hint("it is part of the check run's name");
            return value[..value.floor_char_boundary(16)].into();
        }
        value.value.clone()
    }

    fn fits(&mut self, at: Location, cells: usize, axes: usize) -> bool {
        let fits = cells <= MAX_CELLS && axes <= MAX_AXES;
        if !fits {
            self.error(at, format!("a matrix has at most {MAX_CELLS} cells and {MAX_AXES} axes"))
                .hint("list only the cells that you need, as in `[{ os: a, gpu: b }]`");
        }
        fits
    }
}
