//! A form that was refused, kept so that it can be sent again, after a sign-in too.

use axum::http::{HeaderMap, header};
use url::Url;

use super::request::{FormFields, PageRequest, field, query_string};

/// In the address that resumes a form, the names of its fields start with this.
const FIELD_PREFIX: &str = "field.";
const MAX_FIELDS: usize = 64;

/// Its paths are below a repository's page, and lack the server's root.
pub struct UnsentForm {
    pub action: String,
    /// The page that the form was on.
    pub back: Option<String>,
    pub fields: Vec<(String, String)>,
}

impl UnsentForm {
    /// `None` for a form that belongs to no repository.
    pub fn posted(
        request: &PageRequest,
        path: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Option<Self> {
        let referrer = headers.get(header::REFERER).and_then(|value| value.to_str().ok());
        let back = referrer.and_then(|referrer| Url::parse(referrer).ok());
        let back = back.as_ref().map(|url| &url[url::Position::BeforePath..]);
        let back = back.and_then(|back| back.strip_prefix(request.root()));
        Self::new(path, back, url::form_urlencoded::parse(body).into_owned())
    }

    /// From the query of [`Self::resume_path`].
    pub fn resumed(query: &FormFields) -> Option<Self> {
        let fields = query.iter().filter_map(|(name, value)| {
            Some((name.strip_prefix(FIELD_PREFIX)?.to_owned(), value.clone()))
        });
        Self::new(field(query, "action"), Some(field(query, "back")), fields)
    }

    fn new(
        action: &str,
        back: Option<&str>,
        fields: impl Iterator<Item = (String, String)>,
    ) -> Option<Self> {
        let home = home_of(action)?;
        // A form that is refused twice comes from the first refusal, whose address takes only a POST.
        let back = back.filter(|back| {
            back.split('?').next().and_then(home_of) == Some(home) && *back != action
        });
        let fields = fields.filter(|(name, _)| name != "csrf_token").take(MAX_FIELDS).collect();
        Some(Self { action: action.into(), back: back.map(Into::into), fields })
    }

    pub fn home(&self) -> &str {
        home_of(&self.action).unwrap_or_default()
    }

    /// A page that shows the form as it was filled in. Opening it does nothing else.
    pub fn resume_path(&self) -> String {
        let names: Vec<_> =
            self.fields.iter().map(|it| format!("{FIELD_PREFIX}{}", it.0)).collect();
        let fields =
            names.iter().zip(&self.fields).map(|(name, it)| (name.as_str(), it.1.as_str()));
        let places = [("action", &*self.action), ("back", self.back.as_deref().unwrap_or(""))];
        format!("{}/resume?{}", self.home(), query_string(places.into_iter().chain(fields)))
    }
}

/// `/repos/OWNER/NAME`, if the path is below that and no browser would read it otherwise.
fn home_of(path: &str) -> Option<&str> {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    if !path.strip_prefix("/repos/")?.split('/').all(is_plain) {
        return None;
    }
    path.match_indices('/').nth(3).map(|(end, _)| &path[..end])
}
