//! A request as a handler sees it, and its reply.

use std::collections::BTreeMap;

use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::{Value, json};

pub struct Call {
    pub method: String,
    /// The whole address, without the query.
    pub url: String,
    /// Below the API's root, and still percent-encoded.
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// An error is a reply too; `?` sends it early.
pub type Handled<T = Reply> = Result<T, Box<Reply>>;

pub fn refuse<T>(status: u16, message: impl AsRef<str>) -> Handled<T> {
    Err(Box::new(Reply::error(status, message.as_ref())))
}

pub fn found<T>(value: Option<T>) -> Handled<T> {
    value.map_or_else(|| refuse(404, "Not Found"), Ok)
}

pub fn require(holds: bool, message: impl AsRef<str>) -> Handled<()> {
    if holds { Ok(()) } else { refuse(422, message) }
}

pub fn ok(body: Value) -> Handled {
    Ok(Reply::json(200, &body))
}

pub fn number(segment: &str) -> Handled<u64> {
    found(segment.parse().ok())
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: HeaderMap::new(), body: Vec::new() }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self { body: body.to_string().into_bytes(), ..Self::empty(status) }
            .header("content-type", "application/json; charset=utf-8")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({ "message": message, "status": status.to_string() }))
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.insert(name, HeaderValue::from_str(&value.to_string()).unwrap());
        self
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.status).unwrap(), self.headers, self.body).into_response()
    }
}

impl Call {
    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// True when the filter is absent or names this value.
    pub fn admits(&self, filter: &str, value: &str) -> bool {
        self.param(filter).is_none_or(|wanted| wanted == value)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self, field: &str) -> Handled<&str> {
        let missing = || refuse(422, format!("Invalid request.\n\n\"{field}\" wasn't supplied."));
        self.body[field].as_str().map_or_else(missing, Ok)
    }

    pub fn per_page(&self) -> usize {
        self.param("per_page").and_then(|size| size.parse().ok()).unwrap_or(30).clamp(1, 100)
    }

    /// This request's address with one parameter changed, as an entry of a `Link` header.
    pub fn link(&self, name: &str, value: impl ToString, relation: &str) -> String {
        let mut query = self.query.clone();
        query.insert(name.to_owned(), value.to_string());
        format!(
            "<{}?{}>; rel=\"{relation}\"",
            self.url,
            serde_urlencoded::to_string(query).unwrap()
        )
    }

    /// One page, as a bare list.
    pub fn page(&self, items: impl IntoIterator<Item = Value>) -> Handled {
        self.paged(items, |page, _| page.into())
    }

    /// One page, under `key` and beside `total_count`.
    pub fn counted_page(&self, key: &str, items: impl IntoIterator<Item = Value>) -> Handled {
        self.paged(items, |page, total| json!({ "total_count": total, key: page }))
    }

    pub fn paged(
        &self,
        items: impl IntoIterator<Item = Value>,
        wrap: impl FnOnce(Vec<Value>, usize) -> Value,
    ) -> Handled {
        let items: Vec<_> = items.into_iter().collect();
        let (total, size) = (items.len(), self.per_page());
        let page = self.param("page").and_then(|page| page.parse().ok()).unwrap_or(1_usize).max(1);
        let last = total.div_ceil(size);
        let mut links = Vec::new();
        if page > 1 {
            links.extend([self.link("page", page - 1, "prev"), self.link("page", 1, "first")]);
        }
        if page < last {
            links.extend([self.link("page", page + 1, "next"), self.link("page", last, "last")]);
        }
        let shown = items.into_iter().skip((page - 1) * size).take(size).collect();
        let reply = Reply::json(200, &wrap(shown, total));
        Ok(if links.is_empty() { reply } else { reply.header("link", links.join(", ")) })
    }
}

/// Adds the fields of one JSON object to another.
pub fn merged(mut object: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("{more} is not an object") };
    object.as_object_mut().expect("an object").extend(more);
    object
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes))
}
