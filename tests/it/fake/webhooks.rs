//! The outbox of webhooks, and the log that the App can read.

use aws_lc_rs::hmac;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    GitHub, client,
    exchange::{Call, Handled, Reply, found, merged, ok},
    world::{Scope, Site, user_json},
};

pub const WEBHOOK_SECRET: &str = "the fake's webhook secret";

const FIRST_LOG_ID: u64 = 3_700_000_000_000_000_001;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub guid: String,
    pub event: String,
    pub payload: Value,
}

impl Delivery {
    /// Such as `pull_request.opened`, or `push`.
    pub fn name(&self) -> String {
        match self.payload["action"].as_str() {
            Some(action) => format!("{}.{action}", self.event),
            None => self.event.clone(),
        }
    }

    pub fn body(&self) -> Vec<u8> {
        self.payload.to_string().into_bytes()
    }

    pub fn headers(&self, secret: &str) -> Vec<(&'static str, String)> {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), &self.body());
        vec![
            ("content-type", "application/json".to_owned()),
            ("x-github-event", self.event.clone()),
            ("x-github-delivery", self.guid.clone()),
            ("x-hub-signature-256", format!("sha256={}", hex::encode(tag))),
        ]
    }
}

#[derive(Default)]
pub struct Webhooks {
    /// As `/app/hook/config` shows it. Deliveries go only where a test sends them.
    pub url: String,
    outbox: Vec<Delivery>,
    log: Vec<Logged>,
}

struct Logged {
    delivery: Delivery,
    at: Timestamp,
    is_redelivery: bool,
    /// `None` until it is sent, and 0 if nobody answered. The log shows both as a failure.
    status: Option<u16>,
}

impl Logged {
    fn json(&self, id: u64) -> Value {
        let (payload, code) = (&self.delivery.payload, self.status.unwrap_or(0));
        let status = match code {
            0 => "failed to connect to host".to_owned(),
            200..300 => "OK".to_owned(),
            _ => format!("Invalid HTTP Response: {code}"),
        };
        json!({
            "id": id,
            "guid": self.delivery.guid,
            "delivered_at": self.at,
            "redelivery": self.is_redelivery,
            "duration": 0.1,
            "status": status,
            "status_code": code,
            "event": self.delivery.event,
            "action": payload["action"],
            "installation_id": payload["installation"]["id"],
            "repository_id": payload["repository"]["id"],
            "throttled_at": null,
        })
    }
}

impl Webhooks {
    pub fn config(&self) -> Value {
        json!({ "url": self.url, "content_type": "json", "secret": "********", "insecure_ssl": "0" })
    }

    pub fn list(&self, call: &Call) -> Handled {
        let cursor = call.param("cursor").and_then(|it| it.strip_prefix("v1_")?.parse().ok());
        let mut entries = (self.log.iter().enumerate().rev())
            .map(|(index, logged)| (FIRST_LOG_ID + index as u64, logged))
            .filter(|(id, _)| cursor.is_none_or(|cursor: u64| *id <= cursor));
        let page = entries.by_ref().take(call.per_page()).map(|(id, logged)| logged.json(id));
        let reply = Reply::json(200, &page.collect());
        Ok(match entries.next() {
            Some((id, _)) => reply.header("link", call.link("cursor", format!("v1_{id}"), "next")),
            None => reply,
        })
    }

    pub fn get(&self, id: u64) -> Handled {
        let logged = found(id.checked_sub(FIRST_LOG_ID).and_then(|at| self.log.get(at as usize)))?;
        let Delivery { guid, event, payload } = &logged.delivery;
        let headers = json!({ "X-GitHub-Event": event, "X-GitHub-Delivery": guid });
        let exchange = json!({
            "url": self.url,
            "request": { "headers": headers, "payload": payload },
            "response": { "headers": null, "payload": null },
        });
        ok(merged(logged.json(id), exchange))
    }
}

impl Site {
    pub fn emit(&mut self, event: &str, payload: Value) {
        let guid = format!("00000000-0000-4000-8000-{:012x}", self.next_id("delivery", 1));
        let delivery = Delivery { guid, event: event.to_owned(), payload };
        self.webhooks.outbox.push(delivery.clone());
        let logged = Logged { delivery, at: self.now(), is_redelivery: false, status: None };
        self.webhooks.log.push(logged);
    }
}

impl Scope<'_> {
    /// Raises an event, if the App is installed here, active and subscribed to it.
    pub fn emit(&mut self, event: &str, sender: &str, fields: Value) {
        let Some(id) = self.repo.installation else { return };
        let installed = self.site.installed(id);
        if installed.suspended_at.is_none() && installed.app.events.contains(event) {
            let common = json!({
                "repository": self.repo_json(),
                "installation": { "id": id },
                "sender": user_json(sender),
            });
            self.site.emit(event, merged(common, fields));
        }
    }
}

impl GitHub {
    pub fn set_webhook_url(&self, url: &str) {
        url.clone_into(&mut self.shared.lock().site.webhooks.url);
    }

    /// Empties the outbox. Send these in any order and as often as you like; the rest are lost.
    pub fn take_deliveries(&self) -> Vec<Delivery> {
        std::mem::take(&mut self.shared.lock().site.webhooks.outbox)
    }

    /// Sends what is in the outbox now, in order, and returns how many. Each must be accepted.
    pub async fn deliver_all(&self, url: &str) -> usize {
        let deliveries = self.take_deliveries();
        for delivery in &deliveries {
            let status = self.deliver(delivery, url).await;
            assert!(matches!(status, Some(200..300)), "{} got {status:?}", delivery.name());
        }
        deliveries.len()
    }

    /// Sends one, signed, and returns the status, or `None` if nobody answered.
    pub async fn deliver(&self, delivery: &Delivery, url: &str) -> Option<u16> {
        let (url, headers, body) =
            (url.to_owned(), delivery.headers(WEBHOOK_SECRET), delivery.body());
        let sent = tokio::task::spawn_blocking(move || client::send("POST", &url, &headers, &body));
        let status = sent.await.unwrap().ok().map(|answer| answer.status);
        self.record_outcome(delivery, status);
        status
    }

    /// Writes into the log how a delivery went that the test handed over by its own means.
    pub fn record_outcome(&self, delivery: &Delivery, status: Option<u16>) {
        let site = &mut self.shared.lock().site;
        let (at, status) = (site.now(), Some(status.unwrap_or(0)));
        let log = &mut site.webhooks.log;
        match log.iter_mut().rfind(|logged| logged.delivery.guid == delivery.guid) {
            Some(unsent) if unsent.status.is_none() => unsent.status = status,
            _ => log.push(Logged { delivery: delivery.clone(), at, is_redelivery: true, status }),
        }
    }
}
