//! GitHub's REST API and webhooks, through our own small structs.

mod actions;
mod app;
mod auth;
mod cache;
mod checks;
mod client;
mod comments;
mod commits;
mod configuration;
mod error;
mod manifest;
mod oauth;
mod pacer;
mod rate_limit;
mod repo_api;
mod repos;
mod transport;
pub mod webhook;

pub use actions::*;
pub use app::*;
pub use auth::GitHub;
pub use checks::*;
pub use client::{ApiClient, ApiPage, escape};
pub use comments::*;
pub use commits::FirstParents;
pub use configuration::*;
pub use error::*;
pub use manifest::*;
pub use oauth::*;
pub use pacer::QuotaPriority;
pub use repo_api::RepoApi;
pub use repos::*;
pub use transport::{HttpTransport, REQUEST_TIMEOUT};
