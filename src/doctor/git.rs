//! Whether git can fetch from GitHub. Without that, the server runs every check on every change.

use std::time::Duration;

use crate::{
    audit::AuditProblem,
    git::{MirrorRemote, probe_fetch},
    github::{GitHub, GitHubRepository, RepoApi},
    model::Sha,
    settings::Settings,
};

/// git can be refused a token for some seconds after it was made, and `doctor`'s are always new.
const WAITS_FOR_THE_TOKEN: [Duration; 3] =
    [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

/// All repositories are on one host, so the first that has a commit stands for the rest.
pub(super) async fn examine(
    settings: &Settings,
    github: &GitHub,
    served: &[(RepoApi, GitHubRepository)],
) -> Option<AuditProblem> {
    let (remote, tip) = first_with_a_commit(settings, served).await?;
    let mut waits = WAITS_FOR_THE_TOKEN.into_iter();
    loop {
        let network = github.transport().network().clone();
        let cause = probe_fetch(remote.clone(), network, &tip).await.err()?.to_string();
        match waits.next() {
            Some(wait) if cause.ends_with("not found") => tokio::time::sleep(wait).await,
            _ => return Some(AuditProblem::GitFails { url: remote.url, cause }),
        }
    }
}

/// What cannot be read here is reported by the repository's own audit.
async fn first_with_a_commit(
    settings: &Settings,
    served: &[(RepoApi, GitHubRepository)],
) -> Option<(MirrorRemote, Sha)> {
    for (api, repo) in served {
        if let Some(branch) = &repo.default_branch
            && let Ok(Some(branch)) = api.branch_summary(branch).await
            && let Ok(token) = api.token().await
        {
            let url = settings.on_github(&format!("/{}.git", repo.full_name));
            return Some((
                MirrorRemote { id: repo.id, url, token: Some(token) },
                branch.commit.sha,
            ));
        }
    }
    None
}
