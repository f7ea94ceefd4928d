//! A stateful GitHub on loopback: the REST API, real git over HTTP, webhooks and Actions.
//!
//! ```ignore
//! let github = GitHub::start(Clock::manual(start));
//! let repo = github.create_repo("acme/compiler"); // `main`, with one commit
//! repo.push("main", Commit::new().write(".github/proofgate.yml", POLICY).job_workflow());
//! repo.install();
//! let pr = repo.open_pr("fix", Commit::new().write("src/a.c", "…"));
//! github.deliver_all(&webhook_url).await;
//! repo.runs()[0].execute(); // the real `proofgate exec`
//! github.deliver_all(&webhook_url).await;
//! assert_eq!(pr.check("proofgate").state(), "success");
//! ```
//!
//! Point the server at [`GitHub::url`] and [`GitHub::api_url`], with [`APP_ID`], [`private_key_pem`]
//! and [`WEBHOOK_SECRET`]. The fake has threads of its own, so story methods are plain calls, in
//! `#[test]` and `#[tokio::test]` alike. They panic when a story asks for the impossible.
//!
//! | To | See |
//! |---|---|
//! | install, suspend, rename, grant rights, set branch rules | `apps`, `repos` |
//! | create and install the App in a browser | `manifests` |
//! | sign in | `oauth` |
//! | commit, push, force-push, tag | `commits`, `refs` |
//! | open and change pull requests, use the merge queue | `pulls`, `queue` |
//! | comment, read checks, press their buttons | `comments`, `checks` |
//! | start, execute, finish, cancel and rerun runs | `runners`, `artifacts` |
//! | send, drop, repeat and reorder webhooks | `webhooks` |
//! | fail or hang requests, lag lists, read the request log | `faults`, `quota` |
//! | hold the requests against GitHub's API description | `contract` |
//!
//! - Nothing happens by itself: webhooks wait in the outbox, and runs stay queued.
//! - Times are the clock's, in whole seconds. Advance a manual clock between steps where
//!   `updated_at` matters. The App's JWT is judged by that clock too.
//! - A commit's id depends only on its content and parents, so it can stand in a snapshot.
//! - As on GitHub, a pull request's `base.sha` and merge preview do not follow a moving target.
//!
//! It knows only the routes and filters that the product uses. A new API route is an arm in
//! `api.rs`, a new page a route in `server.rs`, and their state a field of `Site` or `Repository`.
//! A benchmark includes this file and `support/mod.rs` with `#[path]`.

mod api;
mod apps;
mod artifacts;
mod auth;
mod check_limits;
mod checks;
mod client;
mod comments;
mod commits;
mod contract;
mod enterprise;
mod exchange;
mod faults;
mod lfs;
mod manifests;
mod oauth;
mod previews;
mod pulls;
mod queue;
mod quota;
mod refs;
mod repos;
mod runners;
mod runs;
mod server;
mod smart_http;
mod webhooks;
mod workflows;
mod world;

pub use api::permission_for;
pub use apps::{APP_ID, App, CLIENT_ID};
use apps::{BOT, Installation};
pub use artifacts::Artifact;
pub use auth::{jwt, private_key_pem};
pub use checks::CheckRun;
pub use client::{Answer, send};
use comments::Comment;
pub use commits::Commit;
pub use contract::contract_violations;
pub use faults::{Fault, Request};
pub use manifests::EVENT_PERMISSIONS;
pub use oauth::CLIENT_SECRET;
pub use previews::Mergeability;
pub use pulls::{NewPr, Pr};
pub use queue::MergeGroup;
pub use repos::Repo;
pub use runners::Run;
pub use server::GitHub;
pub use webhooks::{Delivery, WEBHOOK_SECRET};
