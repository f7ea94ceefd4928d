//! `POST /webhook`: verify, store, answer. The work comes later.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::State,
    http::{HeaderMap, StatusCode, header},
};
use secrecy::ExposeSecret as _;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::{
    engine::Engine,
    github::{
        webhook,
        webhook::{MAX_DELIVERY_BYTES, UnusableDelivery},
    },
    model::DeliveryId,
    store::WebhookDelivery,
};

/// How long a delivery's body may take to arrive. GitHub itself gives up after 10 s.
const READ_TIMEOUT: Duration = Duration::from_secs(15);

/// Nothing is known of a sender until its whole body is read, so few large ones are read at once.
static LARGE_BODIES: Semaphore = Semaphore::const_new(2);
const LARGE_BODY_BYTES: usize = 1 << 20;

const MAX_GUID_BYTES: usize = 128;

type Reply = (StatusCode, &'static str);

const TOO_LARGE: Reply = (StatusCode::PAYLOAD_TOO_LARGE, "a delivery has at most 25 MB\n");
const UNSIGNED: Reply = (StatusCode::UNAUTHORIZED, "the signature is missing or wrong\n");
const NOT_JSON: Reply = (StatusCode::BAD_REQUEST, "the payload is not a JSON object\n");

pub async fn receive(
    State(engine): State<Arc<Engine>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Reply, Reply> {
    let header_text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let length = header_text(header::CONTENT_LENGTH.as_str())
        .and_then(|length| length.parse::<usize>().ok());
    let is_large = length.is_none_or(|length| length > LARGE_BODY_BYTES);
    let read = async {
        let permit = if is_large { LARGE_BODIES.acquire().await.ok() } else { None };
        (permit, to_bytes(body, MAX_DELIVERY_BYTES).await)
    };
    let (permit, body) = tokio::time::timeout(READ_TIMEOUT, read)
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body took too long\n"))?;
    let body = body.map_err(|_| TOO_LARGE)?;

    let signature = header_text("x-hub-signature-256").ok_or(UNSIGNED)?;
    let secret = engine.app.webhook_secret.expose_secret();
    if !webhook::is_signed(secret.as_bytes(), &body, signature.as_bytes()) {
        return Err(UNSIGNED);
    }
    let guid =
        header_text("x-github-delivery").filter(|guid| (1..=MAX_GUID_BYTES).contains(&guid.len()));
    let (Some(event), Some(guid)) = (header_text("x-github-event"), guid) else {
        return Err((StatusCode::BAD_REQUEST, "X-GitHub-Event or X-GitHub-Delivery is missing\n"));
    };
    let is_form = header_text(header::CONTENT_TYPE.as_str())
        .is_some_and(|kind| kind.starts_with("application/x-www-form-urlencoded"));
    let payload = if is_form { form_payload(&body).ok_or(NOT_JSON)? } else { body };
    let body = match webhook::essence(event, &payload) {
        Ok(essence) => essence,
        Err(UnusableDelivery::NotJson) => return Err(NOT_JSON),
        Err(UnusableDelivery::Irrelevant) => return Ok((StatusCode::OK, "ignored\n")),
        Err(error @ UnusableDelivery::Misshapen(_)) => {
            tracing::warn!(delivery = guid, event, %error, "ignoring a delivery");
            return Ok((StatusCode::OK, "ignored: the payload does not fit its event\n"));
        }
    };
    drop((payload, permit));

    let delivery = WebhookDelivery { guid: DeliveryId::new(guid), event: event.into(), body };
    engine.receive(delivery).await.map_err(|error| {
        tracing::error!(delivery = guid, %error, "cannot store a delivery");
        (StatusCode::SERVICE_UNAVAILABLE, "the delivery could not be stored\n")
    })?;
    Ok((StatusCode::ACCEPTED, "stored\n"))
}

fn form_payload(body: &[u8]) -> Option<Bytes> {
    #[derive(Deserialize)]
    struct Form {
        payload: String,
    }
    serde_urlencoded::from_bytes(body).ok().map(|form: Form| form.payload.into())
}
