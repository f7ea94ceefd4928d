//! Requests that fail or hang, lists that lag, and the log of what was asked.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Mutex,
    time::Duration,
};

use serde_json::Value;
use tokio::sync::Notify;

use super::{
    GitHub,
    exchange::{Call, Handled, Reply},
    world::{Shared, World},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Proceed,
    /// Answers this status and changes nothing.
    FailBefore(u16),
    /// Takes effect, then answers this status.
    FailAfter(u16),
    /// Wakes [`GitHub::hung`] and waits for [`GitHub::release`], before or after the effect.
    HangBefore,
    HangAfter,
}

/// A call to the API or an artifact's download.
#[derive(Debug, Clone)]
pub struct Request {
    /// Its place in [`GitHub::requests`].
    pub sequence: usize,
    pub method: String,
    /// Without `/api/v3`. A download's starts with `/blobs/`.
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
    /// `None` until it is answered.
    pub status: Option<u16>,
}

impl Request {
    pub fn is(&self, method: &str, path_end: &str) -> bool {
        self.method == method && self.path.ends_with(path_end)
    }
}

type Hook = Box<dyn FnMut(&Request) -> Fault + Send>;

#[derive(Default)]
pub struct Faults {
    hook: Mutex<Option<Hook>>,
    hung: Mutex<VecDeque<Request>>,
    has_hung: Notify,
    released: Notify,
}

impl Faults {
    async fn hang(&self, request: &Request) {
        let released = self.released.notified();
        self.hung.lock().unwrap().push_back(request.clone());
        self.has_hung.notify_one();
        released.await;
    }
}

impl Shared {
    pub async fn handle(&self, call: &Call, handler: fn(&mut World, &Call) -> Handled) -> Reply {
        let request = self.record(call);
        let fault = match self.faults.hook.lock().unwrap().as_mut() {
            Some(hook) => hook(&request),
            None => Fault::Proceed,
        };
        if fault == Fault::HangBefore {
            self.faults.hang(&request).await;
        }
        let mut reply = match fault {
            Fault::FailBefore(status) => Reply::error(status, "Server Error"),
            _ => handler(&mut self.lock(), call).unwrap_or_else(|refusal| *refusal),
        };
        match fault {
            Fault::FailAfter(status) => reply = Reply::error(status, "Server Error"),
            Fault::HangAfter => self.faults.hang(&request).await,
            _ => {}
        }
        self.lock().site.requests[request.sequence].status = Some(reply.status);
        reply
    }

    fn record(&self, call: &Call) -> Request {
        let requests = &mut self.lock().site.requests;
        let request = Request {
            sequence: requests.len(),
            method: call.method.clone(),
            path: call.path.clone(),
            query: call.query.clone(),
            body: call.body.clone(),
            status: None,
        };
        requests.push(request.clone());
        request
    }
}

impl GitHub {
    /// Asks `hook` about every request but git's. It may use story methods, to stage a race.
    pub fn on_request(&self, hook: impl FnMut(&Request) -> Fault + Send + 'static) {
        *self.shared.faults.hook.lock().unwrap() = Some(Box::new(hook));
    }

    /// Replaces the hook by one that strikes the next such request only.
    pub fn fault_once(&self, method: &'static str, path_end: &'static str, fault: Fault) {
        let mut pending = Some(fault);
        self.on_request(move |request| {
            pending.take_if(|_| request.is(method, path_end)).unwrap_or(Fault::Proceed)
        });
    }

    /// Replaces the hook by one that strikes every request that `is_hit`.
    pub fn fault_always(&self, fault: Fault, is_hit: impl Fn(&Request) -> bool + Send + 'static) {
        self.on_request(move |request| if is_hit(request) { fault } else { Fault::Proceed });
    }

    pub fn clear_faults(&self) {
        if let Ok(mut hook) = self.shared.faults.hook.lock() {
            *hook = None;
        }
    }

    /// The next request that hangs. Safe to cancel, as in `select!`.
    pub async fn hung(&self) -> Request {
        let faults = &self.shared.faults;
        loop {
            if let Some(request) = faults.hung.lock().unwrap().pop_front() {
                return request;
            }
            faults.has_hung.notified().await;
        }
    }

    /// Lets the hanging requests go on.
    pub fn release(&self) {
        self.shared.faults.released.notify_waiters();
    }

    /// Runs, check runs and comments made from now on are missing from lists for this long.
    pub fn set_list_lag(&self, lag: Duration) {
        self.shared.lock().site.list_lag = lag;
    }

    /// Refuses the next requests of git. A new token can meet a 404 for some seconds.
    pub fn refuse_git(&self, status: u16, times: usize) {
        self.shared.lock().site.git_refusals = vec![status; times];
    }

    pub fn set_secondary_limits(&self, are_on: bool) {
        self.shared.lock().site.has_no_secondary_limits = !are_on;
    }

    pub fn set_git_down(&self, down: bool) {
        self.shared.lock().site.git_down = down;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().site.requests.clone()
    }
}
