//! Reading a row's columns into our types. Both databases hold only integers and text.

use std::str::FromStr;

use jiff::Timestamp;
use sqlx::{Row as _, any::AnyRow, error::BoxDynError};

use super::records::{Stored, decode};

pub(super) trait RowExt {
    fn as_row(&self) -> &AnyRow;

    fn text(&self, column: &str) -> sqlx::Result<String> {
        self.as_row().try_get(column)
    }

    fn number<T: TryFrom<i64, Error: Into<BoxDynError>>>(&self, column: &str) -> sqlx::Result<T> {
        in_column(column, self.as_row().try_get::<i64, _>(column)?.try_into())
    }

    fn flag(&self, column: &str) -> sqlx::Result<bool> {
        Ok(self.number::<i64>(column)? != 0)
    }

    fn time(&self, column: &str) -> sqlx::Result<Timestamp> {
        in_column(column, Timestamp::from_millisecond(self.number(column)?))
    }

    fn parsed<T: FromStr<Err: Into<BoxDynError>>>(&self, column: &str) -> sqlx::Result<T> {
        in_column(column, self.text(column)?.parse())
    }

    fn record<T: Stored>(&self, column: &str) -> sqlx::Result<T> {
        in_column(column, decode(&self.text(column)?))
    }

    /// `None` if the column is NULL.
    fn optional<T>(
        &self,
        column: &str,
        read: impl Fn(&Self, &str) -> sqlx::Result<T>,
    ) -> sqlx::Result<Option<T>> {
        if sqlx::ValueRef::is_null(&self.as_row().try_get_raw(column)?) {
            return Ok(None);
        }
        read(self, column).map(Some)
    }
}

impl RowExt for AnyRow {
    fn as_row(&self) -> &AnyRow {
        self
    }
}

pub(super) fn in_column<T>(
    column: &str,
    value: Result<T, impl Into<BoxDynError>>,
) -> sqlx::Result<T> {
    value.map_err(|error| sqlx::Error::ColumnDecode { index: column.into(), source: error.into() })
}

/// For values that can be done without: a damaged one is passed over, with a warning.
pub(super) fn unless_damaged<T>(value: sqlx::Result<T>) -> Option<T> {
    value.inspect_err(|error| tracing::warn!(%error, "passing over a damaged row")).ok()
}

pub(super) fn millis(time: Timestamp) -> i64 {
    time.as_millisecond()
}
