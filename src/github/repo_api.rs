//! Requests about one repository.

use std::{ops::Deref, sync::Arc};

use jiff::Timestamp;

use super::{ApiClient, QuotaPriority};
use crate::model::RepoName;

#[derive(Clone)]
pub struct RepoApi {
    api: ApiClient,
    name: RepoName,
}

impl ApiClient {
    pub fn repo(self, name: RepoName) -> RepoApi {
        RepoApi { api: self, name }
    }
}

impl RepoApi {
    pub fn paced(&self, priority: QuotaPriority) -> Self {
        Self { api: self.api.clone().paced(priority), name: self.name.clone() }
    }

    pub fn of_repo(&self, name: RepoName) -> Self {
        self.api.clone().repo(name)
    }

    /// A write is sent only if it will have ended, one way or the other, by the time `end` gives.
    pub fn writing_until(mut self, end: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.api.write_deadline = Some(Arc::new(end));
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
