//! Requests as the App or as an installation: authorised, paced, conditional and paged.

use std::{ops::Deref, sync::Arc};

use http::{HeaderValue, Method, Request, StatusCode, header};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::ExposeSecret as _;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Error, GitHub, QuotaPriority, REQUEST_TIMEOUT, Result,
    auth::Identity,
    cache::Cached,
    transport::{HttpResponse, Sink},
};
use crate::model::{RepoName, json};

/// A list of more than 100,000 items is refused, never cut.
const MAX_PAGES: usize = 1000;

/// A name as part of a path or a query. Slashes stay, as branches and files have them.
pub fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone)]
pub struct ApiClient {
    pub(super) github: Arc<GitHub>,
    pub(super) identity: Arc<Identity>,
    pub(super) pace: QuotaPriority,
    /// Tells until when we have the right to write.
    pub(super) mandate: Option<Arc<dyn Fn() -> Timestamp + Send + Sync>>,
}

/// Requests about one repository.
#[derive(Clone)]
pub struct RepoApi {
    api: ApiClient,
    name: RepoName,
}

#[derive(Debug, Clone)]
pub struct ApiPage<T> {
    pub body: T,
    /// The path of the page after this one.
    pub next: Option<String>,
}

/// What an answer is parsed into, and kept as for a 304.
pub trait CacheableBody: DeserializeOwned + Clone + Send + Sync + 'static {}
impl<T: DeserializeOwned + Clone + Send + Sync + 'static> CacheableBody for T {}

impl ApiClient {
    pub fn repo(self, name: RepoName) -> RepoApi {
        RepoApi { api: self, name }
    }

    pub fn paced(self, pace: QuotaPriority) -> Self {
        Self { pace, ..self }
    }

    /// For what is read again and again: unchanged, it costs no quota.
    pub async fn get<T: CacheableBody>(&self, path: &str) -> Result<T> {
        Ok(self.page(path).await?.body)
    }

    /// For what is read once, and not worth keeping.
    pub async fn get_once<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, None, None, None).await?.json()
    }

    pub async fn page<T: CacheableBody>(&self, path: &str) -> Result<ApiPage<T>> {
        let cache = || self.github.cache.lock().expect("no panic under this lock");
        let key = format!("{:?} {path}", self.identity.installation);
        let known = cache().get(&key).and_then(|cached| {
            Some((cached.etag, cached.value.downcast_ref::<ApiPage<T>>()?.clone()))
        });
        let (etag, known) = known.unzip();
        let answer = self.send(Method::GET, path, None, etag, None).await?;
        if let (StatusCode::NOT_MODIFIED, Some(page)) = (answer.status, known) {
            return Ok(page);
        }
        let page = ApiPage { body: answer.json::<T>()?, next: next_page(path, &answer) };
        if let Some(etag) = answer.headers.get(header::ETAG) {
            // A copy, so that the entry does not keep the connection's whole buffer alive.
            let etag = HeaderValue::from_bytes(etag.as_bytes()).unwrap_or_else(|_| etag.clone());
            cache().insert(key, Cached { etag, value: Arc::new(page.clone()) });
        }
        Ok(page)
    }

    pub async fn page_once<T: DeserializeOwned>(&self, path: &str) -> Result<ApiPage<T>> {
        let answer = self.send(Method::GET, path, None, None, None).await?;
        Ok(ApiPage { body: answer.json()?, next: next_page(path, &answer) })
    }

    /// Every item of a list, whose pages `items` takes apart.
    pub async fn all<P: DeserializeOwned, T>(
        &self,
        path: &str,
        items: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let mut path = path.to_owned();
        for _ in 0..MAX_PAGES {
            let page = self.page_once(&path).await?;
            all.extend(items(page.body));
            match page.next {
                Some(next) => path = next,
                None => return Ok(all),
            }
        }
        Err(Error::Lost(format!("a list has more than {MAX_PAGES} pages")))
    }

    pub async fn post(&self, path: &str, body: &(impl Serialize + Sync)) -> Result<HttpResponse> {
        self.send(Method::POST, path, Some(json::compact(body)), None, None).await
    }

    pub async fn patch(&self, path: &str, body: &(impl Serialize + Sync)) -> Result<HttpResponse> {
        self.send(Method::PATCH, path, Some(json::compact(body)), None, None).await
    }

    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<String>,
        etag: Option<HeaderValue>,
        mut sink: Option<&mut Sink<'_>>,
    ) -> Result<HttpResponse> {
        let quota = || self.identity.quota.lock().expect("no panic under this lock");
        quota().admit(self.pace, self.github.clock.now())?;
        let mut may_renew_token = self.identity.installation.is_some();
        loop {
            let request = self.request(&method, path, body.as_deref(), etag.as_ref()).await?;
            // At the last moment, as getting the token may have taken long.
            let latest_end = self.github.clock.now() + REQUEST_TIMEOUT;
            if method != Method::GET && self.mandate.as_ref().is_some_and(|end| end() < latest_end)
            {
                return Err(Error::Lapsed);
            }
            let answer = self.github.transport.send_into(request, sink.as_deref_mut()).await?;
            tracing::debug!(%method, path, status = answer.status.as_u16(), "GitHub answered");
            quota().observe(&answer, self.github.clock.now())?;
            if answer.status != StatusCode::UNAUTHORIZED || !may_renew_token {
                return answer.successful();
            }
            may_renew_token = false;
            self.forget_token().await;
        }
    }

    async fn request(
        &self,
        method: &Method,
        path: &str,
        body: Option<&str>,
        etag: Option<&HeaderValue>,
    ) -> Result<Request<String>> {
        let bearer = format!("Bearer {}", self.token().await?.expose_secret());
        let mut bearer = HeaderValue::try_from(bearer).map_err(http::Error::from)?;
        bearer.set_sensitive(true);
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.github.api_url))
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::AUTHORIZATION, bearer);
        if body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        if let Some(etag) = etag {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        Ok(request.body(body.unwrap_or_default().into())?)
    }
}

/// Only the link's query is taken, so that no answer can send our token elsewhere.
fn next_page(path: &str, answer: &HttpResponse) -> Option<String> {
    let link = answer.header("link")?.split(',').find(|link| link.contains(r#"rel="next""#))?;
    let (_, query) = link.split_once('>')?.0.split_once('?')?;
    Some(format!("{}?{query}", path.split('?').next()?))
}

impl RepoApi {
    pub fn paced(&self, pace: QuotaPriority) -> Self {
        Self { api: self.api.clone().paced(pace), name: self.name.clone() }
    }

    /// A write is sent only if it will have ended, one way or the other, by the time `end` gives.
    pub fn writing_until(mut self, end: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.api.mandate = Some(Arc::new(end));
        self
    }

    /// `rest` is empty or starts with a slash.
    pub fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("/repos/{}{rest}", self.name)
    }
}

impl Deref for RepoApi {
    type Target = ApiClient;

    fn deref(&self) -> &ApiClient {
        &self.api
    }
}
