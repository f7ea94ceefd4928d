//! A change in the level of one series.

use crate::{
    bench::MeasureUnit,
    history::{HistoryPoint, MaintainerNote},
    model::{PointId, Sha},
};

/// A point, as a change refers to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PointRef {
    pub id: PointId,
    pub label: String,
    pub commit: Option<Sha>,
}

impl From<&HistoryPoint> for PointRef {
    fn from(point: &HistoryPoint) -> Self {
        Self { id: point.id, label: point.label.clone(), commit: point.commit.clone() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct LevelChange {
    pub series: String,
    pub status: LevelChangeStatus,
    /// Whether the change came little by little, between `first` and `confirmed`.
    pub gradual: bool,
    /// `after / before - 1`; `None` from zero.
    pub change: Option<f64>,
    pub before: f64,
    pub after: f64,
    pub unit: MeasureUnit,
    /// The last point at the old level.
    pub previous: PointRef,
    /// The first point at the new level.
    pub first: PointRef,
    pub confirmed: PointRef,
    /// Whether the change is for the worse, and neither undone nor accepted.
    pub open: bool,
    pub accepted: Option<MaintainerNote>,
}

/// Ordered from most to least serious.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LevelChangeStatus {
    Regressed,
    /// Nothing says whether more is better.
    Changed,
    /// Worse, little by little.
    Drifted,
    /// Only the newest point is worse.
    Unconfirmed,
    Improved,
}

impl LevelChangeStatus {
    /// Whether the change is confirmed, and for the worse.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::Regressed | Self::Drifted)
    }
}

impl LevelChange {
    /// The size to sort by. A change from zero is the largest.
    pub fn size(&self) -> f64 {
        self.change.map_or(f64::INFINITY, f64::abs)
    }

    /// Whether it is confirmed, and not known to be for the better.
    pub fn can_be_accepted(&self) -> bool {
        !matches!(self.status, LevelChangeStatus::Improved | LevelChangeStatus::Unconfirmed)
    }

    /// Whether it was for the worse, and its series has come back or has ended since.
    pub fn is_closed(&self) -> bool {
        self.status.is_regression() && !self.open && self.accepted.is_none()
    }

    /// The last point that may have caused the change.
    pub fn last_suspect(&self) -> &PointRef {
        if self.gradual { &self.confirmed } else { &self.first }
    }
}
