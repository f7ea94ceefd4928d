//! A table that the server searches, sorts and pages, so that any length works in any browser.

use std::{borrow::Cow, cmp::Ordering};

use indexmap::IndexMap;
use itertools::Itertools as _;
use serde::{Serialize, Serializer};
use serde_with::SerializeAs;

use super::{
    problem::{PageError, PageResult},
    request::PageRequest,
};
use crate::render::markdown::thousands;

const MAX_SEARCH_WORDS: usize = 16;

pub trait ListingRow: Sized {
    const ROWS_PER_PAGE: usize = 100;

    fn columns() -> Vec<ListingColumn<Self>>;

    /// The row's text that a search looks in.
    fn text(&self) -> Cow<'_, str>;

    /// The row's status, for `?status=`.
    fn status(&self) -> &str;
}

pub struct ListingColumn<T> {
    title: &'static str,
    /// CSS classes: `number` aligns the column to the right, and `wide` hides it on a phone.
    /// A cell with a `data-label` is shown there all the same, below its row's first.
    class: &'static str,
    order: Option<fn(&T, &T) -> Ordering>,
}

impl<T> ListingColumn<T> {
    pub fn new(title: &'static str, class: &'static str, order: fn(&T, &T) -> Ordering) -> Self {
        Self { title, class, order: Some(order) }
    }

    pub fn unsorted(title: &'static str, class: &'static str) -> Self {
        Self { title, class, order: None }
    }

    /// The column's name in `?sort=`.
    fn key(&self) -> String {
        self.title.to_lowercase().replace(' ', "_")
    }
}

/// A missing number comes before any other.
pub fn by_number(one: Option<f64>, other: Option<f64>) -> Ordering {
    one.unwrap_or(f64::NEG_INFINITY).total_cmp(&other.unwrap_or(f64::NEG_INFINITY))
}

pub struct PagedListing<T> {
    /// One page of the matching rows, or all of them for JSON.
    pub rows: Vec<T>,
    pub controls: ListingControls,
}

#[derive(Default)]
pub struct ListingControls {
    pub is_empty: bool,
    pub search: String,
    /// The parameters that a new search keeps.
    pub kept: Vec<(String, String)>,
    pub headings: Vec<ColumnHeading>,
    pub filters: Vec<StatusFilter>,
    pub matches: usize,
    /// The rows shown, such as `101–200 of 3,000`.
    pub range: String,
    pub previous: Option<String>,
    pub next: Option<String>,
}

pub struct ColumnHeading {
    pub title: &'static str,
    pub class: &'static str,
    pub key: String,
    pub link: Option<String>,
    /// The value of `aria-sort`.
    pub sorted: Option<&'static str>,
}

pub struct StatusFilter {
    pub label: String,
    pub count: String,
    pub link: String,
    pub is_current: bool,
}

impl<T: ListingRow> PagedListing<T> {
    /// `rows` are in the order to show unless the visitor picks another.
    pub fn new(request: &PageRequest, mut rows: Vec<T>) -> PageResult<Self> {
        let is_empty = rows.is_empty();
        let search = SearchTerms::of(request)?;
        rows.retain(|row| search.0.is_empty() || search.finds(&row.text()));
        let filters = filters(request, &rows);
        let status = request.param("status");
        rows.retain(|row| status.is_empty() || row.status() == status);
        sort(&mut rows, request.param("sort"))?;

        let kept = request.query.clone().into_iter();
        let controls = ListingControls {
            is_empty,
            search: request.param("q").into(),
            kept: kept.filter(|(name, _)| !matches!(&**name, "q" | "page" | "done")).collect(),
            headings: T::columns().iter().map(|column| heading(request, column)).collect(),
            filters,
            matches: rows.len(),
            ..ListingControls::default()
        };
        let mut listing = Self { rows, controls };
        if !request.wants_json {
            listing.turn_to_page(request);
        }
        Ok(listing)
    }

    fn turn_to_page(&mut self, request: &PageRequest) {
        let Self { rows, controls } = self;
        let last = rows.len().div_ceil(T::ROWS_PER_PAGE).max(1);
        let page = match request.param("page") {
            "last" => last,
            page => page.parse().unwrap_or(1).clamp(1, last),
        };
        let start = (page - 1) * T::ROWS_PER_PAGE;
        let end = rows.len().min(page * T::ROWS_PER_PAGE);
        let link = |page: usize| request.link(&[("page", &page.to_string())]);
        let [first, until, all] = [start + 1, end, rows.len()].map(thousands);
        controls.range = format!("{first}–{until} of {all}");
        controls.previous = (page > 1).then(|| link(page - 1));
        controls.next = (page < last).then(|| link(page + 1));
        *rows = rows.drain(start..end).collect();
    }
}

impl<T: Serialize> Serialize for PagedListing<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rows.serialize(serializer)
    }
}

impl<T, J: SerializeAs<T>> SerializeAs<PagedListing<T>> for PagedListing<J> {
    fn serialize_as<S: Serializer>(
        list: &PagedListing<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        Vec::<J>::serialize_as(&list.rows, serializer)
    }
}

/// Words that must all occur, in any case.
pub struct SearchTerms(Vec<String>);

impl SearchTerms {
    pub fn of(request: &PageRequest) -> PageResult<Self> {
        let words: Vec<_> = request.param("q").split_whitespace().map(str::to_lowercase).collect();
        if words.len() > MAX_SEARCH_WORDS {
            return Err(PageError::bad_request(format!(
                "A search has at most {MAX_SEARCH_WORDS} words."
            )));
        }
        Ok(Self(words))
    }

    pub fn finds(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.0.iter().all(|word| text.contains(word))
    }
}

/// `wanted` is a column's key, with a minus before it for the reverse order.
fn sort<T: ListingRow>(rows: &mut [T], wanted: &str) -> PageResult<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let key = wanted.trim_start_matches('-');
    let sortable = T::columns().into_iter().filter_map(|it| Some((it.key(), it.order?)));
    let sortable: IndexMap<_, _> = sortable.collect();
    let Some(order) = sortable.get(key) else {
        let keys = sortable.keys().join(", ");
        return Err(PageError::bad_request(format!("This table sorts by {keys}.")));
    };
    if key == wanted {
        rows.sort_by(order);
    } else {
        rows.sort_by(|one, other| order(other, one));
    }
    Ok(())
}

/// A column's heading. The first click on a column of numbers puts the largest first.
fn heading<T>(request: &PageRequest, column: &ListingColumn<T>) -> ColumnHeading {
    let key = column.key();
    let current = request.param("sort");
    let reversed = format!("-{key}");
    let (sorted, next) = if current == key {
        (Some("ascending"), &reversed)
    } else if current == reversed {
        (Some("descending"), &key)
    } else if column.class.contains("number") {
        (None, &reversed)
    } else {
        (None, &key)
    };
    let link = column.order.is_some().then(|| request.link(&[("sort", next), ("page", "")]));
    ColumnHeading { title: column.title, class: column.class, key, link, sorted }
}

fn filters<T: ListingRow>(request: &PageRequest, rows: &[T]) -> Vec<StatusFilter> {
    let mut counts = IndexMap::from([("", rows.len())]);
    for status in rows.iter().map(T::status).filter(|status| !status.is_empty()) {
        *counts.entry(status).or_default() += 1;
    }
    let current = request.param("status");
    if counts.len() <= 2 && current.is_empty() {
        return Vec::new();
    }
    let filter = |(status, count): (&str, usize)| StatusFilter {
        label: if status.is_empty() { "all" } else { status }.into(),
        count: thousands(count),
        link: request.link(&[("status", status), ("page", "")]),
        is_current: status == current,
    };
    counts.into_iter().map(filter).collect()
}
