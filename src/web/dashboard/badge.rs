//! A status badge in a page's JSON.

use serde::Serializer;
use serde_with::SerializeAs;

use crate::render::dashboard::StatusBadge;

/// Writes the badge's words, without its colour.
pub struct StatusBadgeJson;

impl SerializeAs<StatusBadge<'_>> for StatusBadgeJson {
    fn serialize_as<S: Serializer>(badge: &StatusBadge, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(badge.words)
    }
}
