//! A throwaway checkout of one branch, to add files to and push.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use secrecy::SecretString;

use super::{
    command::{GitError, NO_REDIRECTS, authorize, command, configure, error_text, redact},
    network::route,
};
use crate::{model::Branch, settings::NetworkSettings};

const TIME_LIMIT: Duration = Duration::from_mins(5);

/// Links become plain files, so that nothing written below the tree can land outside it.
const SETTINGS: [(&str, &str); 8] = [
    NO_REDIRECTS,
    ("core.symlinks", "false"),
    ("core.autocrlf", "false"),
    ("core.hooksPath", ".git/no-hooks"),
    ("commit.gpgSign", "false"),
    ("maintenance.auto", "false"),
    ("user.name", "Proofgate"),
    ("user.email", "proofgate@noreply.invalid"),
];

pub struct WorkTree {
    dir: PathBuf,
    url: String,
    token: SecretString,
    network: Arc<NetworkSettings>,
    branch: String,
}

impl WorkTree {
    /// Replaces whatever is at `dir`. The checkout is empty if the branch does not exist yet.
    pub async fn check_out(
        dir: PathBuf,
        url: &str,
        token: &SecretString,
        network: Arc<NetworkSettings>,
        branch: &Branch,
    ) -> Result<Self, GitError> {
        let failed = |error: io::Error| GitError::Failed(format!("{}: {error}", dir.display()));
        if tokio::fs::try_exists(&dir).await.map_err(failed)? {
            tokio::fs::remove_dir_all(&dir).await.map_err(failed)?;
        }
        tokio::fs::create_dir_all(dir.join(".git")).await.map_err(failed)?;
        let branch = format!("refs/heads/{branch}");
        let tree = Self { dir, url: url.into(), token: token.clone(), network, branch };
        tree.git(&["init", "--quiet"]).await?;
        if !tree.git(&["ls-remote", url, &tree.branch]).await?.is_empty() {
            tree.git(&["fetch", "--quiet", "--depth=1", "--no-tags", url, &tree.branch]).await?;
            tree.git(&["reset", "--quiet", "--hard", "FETCH_HEAD"]).await?;
        }
        Ok(tree)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Commits what has changed, if anything has. The push is never forced.
    pub async fn push(&self, message: &str) -> Result<(), GitError> {
        self.git(&["add", "--all", "--force"]).await?;
        if !self.git(&["status", "--porcelain"]).await?.is_empty() {
            self.git(&["commit", "--quiet", "--message", message]).await?;
            self.git(&["push", "--quiet", &self.url, &format!("HEAD:{}", self.branch)]).await?;
        }
        Ok(())
    }

    async fn git(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut git = command(&self.dir);
        authorize(&mut git, &self.url, &self.token);
        route(&mut git, &self.network, &self.dir.join(".git")).map_err(GitError::Spawn)?;
        SETTINGS.iter().for_each(|(key, value)| configure(&mut git, key, value));
        let mut git = tokio::process::Command::from(git);
        let output = tokio::time::timeout(TIME_LIMIT, git.args(args).kill_on_drop(true).output());
        let output =
            output.await.map_err(|_| GitError::Failed(format!("git {} took too long", args[0])))?;
        let output = output.map_err(GitError::Spawn)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            let text = redact(&error_text(&output.stderr), &self.token);
            Err(GitError::Failed(self.network.redact(&text)))
        }
    }
}
