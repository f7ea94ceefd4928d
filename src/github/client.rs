//! Requests as the App or as an installation: authorised, paced, conditional and paged.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{HeaderValue, Method, Request, StatusCode, header};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret as _, SecretString};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Error, GitHub, REQUEST_TIMEOUT, Result,
    auth::{ApiIdentity, InstallationToken},
    pacer::{QuotaPriority, RequestKind},
    transport::{DownloadSink, HttpResponse},
};
use crate::model::{InstallationId, json};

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
    identity: Arc<ApiIdentity>,
    priority: QuotaPriority,
    /// Gives the time by which a write must have ended.
    pub(super) write_deadline: Option<Arc<dyn Fn() -> Timestamp + Send + Sync>>,
}

#[derive(Debug, Clone)]
pub struct ApiPage<T> {
    pub body: T,
    /// The path of the page after this one.
    pub next: Option<String>,
}

/// A parsed response that can be kept, to be used again after a 304.
pub trait CacheableBody: DeserializeOwned + Clone + Send + Sync + 'static {}
impl<T: DeserializeOwned + Clone + Send + Sync + 'static> CacheableBody for T {}

impl GitHub {
    pub fn as_app(self: &Arc<Self>) -> ApiClient {
        self.client(self.app.clone())
    }

    pub fn as_installation(self: &Arc<Self>, id: InstallationId) -> ApiClient {
        self.client(self.installation(id))
    }

    fn client(self: &Arc<Self>, identity: Arc<ApiIdentity>) -> ApiClient {
        ApiClient {
            github: self.clone(),
            identity,
            priority: QuotaPriority::Normal,
            write_deadline: None,
        }
    }

    /// A request needs a token, and making a token is a request: the box ends the recursion.
    fn create_token(
        self: &Arc<Self>,
        id: InstallationId,
    ) -> BoxFuture<'_, Result<InstallationToken>> {
        Box::pin(async move {
            let path = format!("/app/installations/{id}/access_tokens");
            self.as_app().post(&path, &serde_json::json!({})).await?.json()
        })
    }
}

impl ApiClient {
    pub async fn token(&self) -> Result<SecretString> {
        let Some(installation) = self.identity.installation else {
            return self.github.jwt().map_err(|error| Error::Lost(error.to_string()));
        };
        let create = async { self.github.create_token(installation).await };
        self.identity.token(&self.github.clock, create).await.map_err(|error| match error {
            Error::Limited { .. } => error,
            other => Error::NoToken(Box::new(other)),
        })
    }

    pub fn paced(self, priority: QuotaPriority) -> Self {
        Self { priority, ..self }
    }

    pub fn priority(&self) -> QuotaPriority {
        self.priority
    }

    /// Fails as a request to create something would now, without sending one.
    pub fn require_room_to_create(&self) -> Result<()> {
        self.require_room(RequestKind::Creation)
    }

    pub fn require_room_to_read(&self) -> Result<()> {
        self.require_room(RequestKind::Read)
    }

    fn require_room(&self, kind: RequestKind) -> Result<()> {
        let quota = self.identity.quota.lock().expect("no panic under this lock");
        quota.check(self.priority, kind, self.github.clock.now())
    }

    fn kind_of(&self, method: &Method, path: &str) -> RequestKind {
        // The App itself only asks for tokens, which are no content.
        if method == Method::GET || self.identity.installation.is_none() {
            return RequestKind::Read;
        }
        if method == Method::POST && !path.ends_with("cancel") {
            RequestKind::Creation
        } else {
            RequestKind::Edit
        }
    }

    /// A cached request, for what is read often: an unchanged response costs no quota.
    pub async fn get<T: CacheableBody>(&self, path: &str) -> Result<T> {
        Ok(self.page(path).await?.body)
    }

    /// A request without the cache, for what is read once.
    pub async fn get_once<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, None, None, None).await?.json()
    }

    pub async fn page<T: CacheableBody>(&self, path: &str) -> Result<ApiPage<T>> {
        let key = format!("{:?} {path}", self.identity.installation);
        let (etag, cached) = self.github.cache.get::<ApiPage<T>>(&key).unzip();
        let response = self.send(Method::GET, path, None, etag, None).await?;
        if response.status == StatusCode::NOT_MODIFIED
            && let Some(page) = cached
        {
            return Ok(page);
        }
        let page = ApiPage { body: response.json::<T>()?, next: next_page(path, &response) };
        if let Some(etag) = response.headers.get(header::ETAG) {
            self.github.cache.put(key, etag, page.clone());
        }
        Ok(page)
    }

    pub async fn page_once<T: DeserializeOwned>(&self, path: &str) -> Result<ApiPage<T>> {
        let response = self.send(Method::GET, path, None, None, None).await?;
        Ok(ApiPage { body: response.json()?, next: next_page(path, &response) })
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
        mut sink: Option<&mut DownloadSink<'_>>,
    ) -> Result<HttpResponse> {
        let quota = || self.identity.quota.lock().expect("no panic under this lock");
        quota().admit(self.priority, self.kind_of(&method, path), self.github.clock.now())?;
        let mut may_renew_token = self.identity.installation.is_some();
        loop {
            let request = self.request(&method, path, body.as_deref(), etag.as_ref()).await?;
            // The deadline is checked last, as getting the token may have taken long.
            let latest_end = self.github.clock.now() + REQUEST_TIMEOUT;
            if method != Method::GET
                && self.write_deadline.as_ref().is_some_and(|end| end() < latest_end)
            {
                return Err(Error::Lapsed);
            }
            let response = self.github.transport.send_into(request, sink.as_deref_mut()).await?;
            tracing::debug!(%method, path, status = response.status.as_u16(), "GitHub answered");
            quota().observe(&response, self.github.clock.now())?;
            if response.status != StatusCode::UNAUTHORIZED || !may_renew_token {
                return response.successful();
            }
            may_renew_token = false;
            self.identity.forget_token().await;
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

/// Only the link's query is taken, so that no response can send our token elsewhere.
fn next_page(path: &str, response: &HttpResponse) -> Option<String> {
    let link = response.header("link")?.split(',').find(|link| link.contains(r#"rel="next""#))?;
    let (_, query) = link.split_once('>')?.0.split_once('?')?;
    Some(format!("{}?{query}", path.split('?').next()?))
}
