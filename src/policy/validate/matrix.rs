//! `matrix`: a list of cells, or axes to combine.

use itertools::Itertools as _;
use serde_saphyr::Location;

use super::PolicyValidator;
use crate::policy::{
    MatrixCell,
    limits::{MAX_AXES, MAX_CELLS, MAX_NAME_BYTES},
    raw::RawMatrix,
    yaml::{Located, YamlList, YamlMap, YamlShape, YamlText},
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

    fn combined_cells(&mut self, at: Location, axes: &YamlMap<YamlList>) -> Vec<MatrixCell> {
        if let Some(key) = axes.keys().find(|key| matches!(key.as_str(), "include" | "exclude")) {
            self.error(key.at, format!("a matrix has no `{key}`"))
                .hint("list the cells that you want, as in `matrix: [{ os: a, gpu: b }]`");
            return Vec::new();
        }
        self.variable_names("matrix", axes.keys());
        let values: Vec<Vec<YamlText>> =
            axes.0.iter().map(|(_, list)| self.nonempty_items(list)).collect();
        let count = values.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if count == 0 || !self.fits(at, count, values.len()) {
            return Vec::new();
        }
        let mut entries_by_axis = Vec::new();
        for (axis, values) in axes.names().zip(&values) {
            let axis = &axis[..axis.floor_char_boundary(MAX_NAME_BYTES)];
            let entries = values.iter().map(|value| (axis.to_owned(), self.cell_value(value)));
            entries_by_axis.push(entries.collect_vec());
        }
        entries_by_axis.into_iter().multi_cartesian_product().map(MatrixCell::from_iter).collect()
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
