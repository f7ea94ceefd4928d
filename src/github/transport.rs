//! One HTTP exchange, with a time-out and a cap on the response. Nothing here retries.

use std::{io::Write, time::Duration};

use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt as _;
use octocrab::Octocrab;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Error, Result};

/// Shorter than a lease, so that a request cannot outlive the right to make it.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

/// A recovered delivery holds a payload of up to 25 MB.
const MAX_RESPONSE_BYTES: u64 = 32 << 20;

#[derive(Debug, Clone)]
pub struct HttpTransport(Octocrab);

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
    pub fn new() -> Result<Self> {
        let builder = Octocrab::builder()
            .set_connect_timeout(Some(REQUEST_TIMEOUT))
            .set_read_timeout(Some(REQUEST_TIMEOUT * 3));
        builder.build().map(Self).map_err(|error| lost(&error))
    }

    /// The request's address is absolute. Redirects to another origin drop its credentials.
    pub async fn send(&self, request: Request<String>) -> Result<HttpResponse> {
        self.send_into(request, None).await
    }

    pub(super) async fn send_into(
        &self,
        request: Request<String>,
        sink: Option<&mut DownloadSink<'_>>,
    ) -> Result<HttpResponse> {
        let timeout = sink.as_ref().map_or(REQUEST_TIMEOUT, |sink| sink.timeout);
        let exchange = async {
            let response = self.0.execute(request).await.map_err(|error| lost(&error))?;
            let (head, mut stream) = response.into_parts();
            let mut body = Vec::new();
            let (writer, limit): (&mut (dyn Write + Send), _) = match sink {
                Some(sink) if head.status.is_success() => (sink.writer, sink.limit),
                _ => (&mut body, MAX_RESPONSE_BYTES),
            };
            let mut received = 0;
            while let Some(frame) = stream.frame().await {
                let Ok(data) = frame.map_err(|error| lost(&error))?.into_data() else { continue };
                received += data.len() as u64;
                if received > limit {
                    return Err(Error::TooLarge { limit });
                }
                writer.write_all(&data).map_err(|error| lost(&error))?;
            }
            Ok(HttpResponse { status: head.status, headers: head.headers, body })
        };
        let timed_out = |_| Error::Lost(format!("none within {} s", timeout.as_secs()));
        tokio::time::timeout(timeout, exchange).await.map_err(timed_out)?
    }
}

/// The innermost cause: octocrab's own wrappers add only a backtrace.
fn lost(error: &(dyn std::error::Error + 'static)) -> Error {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Error::Lost(causes.last().unwrap_or(error).to_string())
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
