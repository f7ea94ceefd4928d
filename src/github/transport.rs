//! One HTTP exchange, with a time-out and a cap on the response. Nothing here retries.

use std::{io::Write, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt as _, combinators::BoxBody};
use itertools::Itertools as _;
use octocrab::{
    AuthState, Octocrab, OctocrabBuilder, service::middleware::reqwest_connector::ReqwestConnector,
};
use reqwest::{Certificate, Client, NoProxy, Proxy, redirect, retry};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;

use super::{Error, Result};
use crate::settings::NetworkSettings;

/// Shorter than a lease, so that a request cannot outlive the right to make it.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

/// A recovered delivery holds a payload of up to 25 MB.
const MAX_RESPONSE_BYTES: u64 = 32 << 20;

const MAX_REDIRECTS: usize = 10;

/// The next version drops a pull request's `merge_commit_sha`.
const API_VERSION: HeaderValue = HeaderValue::from_static("2022-11-28");

#[derive(Debug, Clone)]
pub struct HttpTransport {
    client: Octocrab,
    network: Arc<NetworkSettings>,
}

#[derive(Debug)]
pub struct HttpResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// Where the body of a successful response goes instead of memory.
pub(super) struct DownloadSink<'a> {
    pub writer: &'a mut (dyn Write + Send),
    pub limit: u64,
    pub timeout: Duration,
}

impl HttpTransport {
    /// Uses the proxies and certificate authorities that the environment names.
    pub fn from_env() -> anyhow::Result<Self> {
        Self::new(NetworkSettings::from_env()?)
    }

    /// Needs a Tokio runtime, on which octocrab starts a task.
    pub fn new(network: NetworkSettings) -> anyhow::Result<Self> {
        let connector = ReqwestConnector::new(http_client(&network)?);
        let builder = OctocrabBuilder::new_empty().with_service(connector);
        Ok(Self { client: builder.with_auth(AuthState::None).build()?, network: Arc::new(network) })
    }

    /// What git needs to take the same way as these requests.
    pub fn network(&self) -> &Arc<NetworkSettings> {
        &self.network
    }

    /// The request's address is absolute. Redirects to another origin drop its credentials.
    pub async fn send(&self, request: Request<String>) -> Result<HttpResponse> {
        self.send_into(request, None).await
    }

    /// Streams a download of any size, as a runner does with its job's own token.
    pub async fn download(
        &self,
        url: &str,
        token: Option<&SecretString>,
        writer: &mut (dyn Write + Send),
        timeout: Duration,
    ) -> Result<()> {
        let mut request = Request::get(url);
        if let Some(token) = token {
            request =
                request.header(header::AUTHORIZATION, format!("Bearer {}", token.expose_secret()));
        }
        let request = request.body(String::new()).map_err(|error| self.lost(&error))?;
        let mut sink = DownloadSink { writer, limit: u64::MAX, timeout };
        self.send_into(request, Some(&mut sink)).await?.successful().map(drop)
    }

    pub(super) async fn send_into(
        &self,
        request: Request<String>,
        sink: Option<&mut DownloadSink<'_>>,
    ) -> Result<HttpResponse> {
        let timeout = sink.as_ref().map_or(REQUEST_TIMEOUT, |sink| sink.timeout);
        let exchange = async {
            let (head, mut stream) = self.follow_redirects(request).await?.into_parts();
            let mut body = Vec::new();
            let (writer, limit): (&mut (dyn Write + Send), _) = match sink {
                Some(sink) if head.status.is_success() => (sink.writer, sink.limit),
                _ => (&mut body, MAX_RESPONSE_BYTES),
            };
            let mut received = 0;
            while let Some(frame) = stream.frame().await {
                let frame = frame.map_err(|error| self.lost(&error))?;
                let Some(data) = frame.data_ref() else { continue };
                received += data.len() as u64;
                if received > limit {
                    return Err(Error::TooLarge { limit });
                }
                writer.write_all(data).map_err(|error| Error::Lost(error.to_string()))?;
            }
            Ok(HttpResponse { status: head.status, headers: head.headers, body })
        };
        let timed_out = |_| Error::Lost(format!("none within {} s", timeout.as_secs()));
        tokio::time::timeout(timeout, exchange).await.map_err(timed_out)?
    }

    /// Only reads follow. Each hop is a request of its own, so it gets the proxy that its host needs.
    async fn follow_redirects(
        &self,
        mut request: Request<String>,
    ) -> Result<Response<BoxBody<Bytes, octocrab::Error>>> {
        for _ in 0..=MAX_REDIRECTS {
            let read = (request.method() == Method::GET).then(|| request.clone());
            let response = self.client.execute(request).await.map_err(|error| self.lost(&error))?;
            // This is the proxy's answer, and must not pass for a refusal by GitHub.
            if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
                return Err(Error::Lost("proxy authorization required".into()));
            }
            let Some(next) = read.and_then(|read| redirected(read, &response)) else {
                return Ok(response);
            };
            request = next;
        }
        Err(Error::Lost(format!("more than {MAX_REDIRECTS} redirects")))
    }

    /// The wrappers are left out, as they quote the address: Slack's and a download's are secrets.
    fn lost(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        let chain = std::iter::successors(Some(error), |error| error.source());
        let causes =
            chain.filter(|error| !error.is::<octocrab::Error>() && !error.is::<reqwest::Error>());
        Error::Lost(self.network.redact(&causes.map(ToString::to_string).dedup().join(": ")))
    }
}

/// What octocrab sends through, as its default client knows no proxy.
fn http_client(network: &NetworkSettings) -> anyhow::Result<Client> {
    let mut headers = HeaderMap::new();
    headers.insert("x-github-api-version", API_VERSION);
    let mut builder = Client::builder()
        .user_agent(concat!("proofgate/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .connect_timeout(REQUEST_TIMEOUT)
        .read_timeout(REQUEST_TIMEOUT * 3)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .no_proxy();
    let https = network.https_proxy.as_ref().map(|proxy| Proxy::https(proxy.expose_secret()));
    let http = network.http_proxy.as_ref().map(|proxy| Proxy::http(proxy.expose_secret()));
    for proxy in https.into_iter().chain(http) {
        let proxy = proxy.map_err(reqwest::Error::without_url)?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&network.no_proxy)));
    }
    if let Some(authorities) = &network.authorities {
        // A system's bundle may hold a certificate that is too old in form to be used.
        let is_usable =
            |der: &&Vec<u8>| rustls::RootCertStore::empty().add(der.as_slice().into()).is_ok();
        let usable = authorities.iter().filter(is_usable).map(|der| Certificate::from_der(der));
        builder = builder.tls_certs_only(usable.collect::<reqwest::Result<Vec<_>>>()?);
    }
    Ok(builder.build()?)
}

/// The request to send next, if the response is a redirect.
fn redirected<B>(mut request: Request<String>, response: &Response<B>) -> Option<Request<String>> {
    if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let from = Url::parse(&request.uri().to_string()).ok()?;
    let to = from.join(response.headers().get(header::LOCATION)?.to_str().ok()?).ok()?;
    if to.origin() != from.origin() {
        request.headers_mut().remove(header::AUTHORIZATION);
    }
    *request.uri_mut() = to.as_str().parse().ok()?;
    Some(request)
}

impl HttpResponse {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            // serde's own message can quote the response, which may hold a token.
            Error::Lost(format!("its JSON does not fit at column {}", error.column()))
        })
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn message(&self) -> String {
        #[derive(Deserialize)]
        struct Explained {
            message: String,
        }
        self.json::<Explained>().map_or_else(|_| "no explanation".into(), |body| body.message)
    }

    pub fn successful(self) -> Result<Self> {
        match self.status {
            status if status.is_success() || status == StatusCode::NOT_MODIFIED => Ok(self),
            status if status.is_server_error() => Err(Error::Lost(status.to_string())),
            status => Err(Error::Refused { status, message: self.message() }),
        }
    }
}
