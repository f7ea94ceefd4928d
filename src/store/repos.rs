//! Repositories, their open pull requests, and the pushes that have been judged.

use jiff::Timestamp;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction,
    row::{RowExt, millis},
};
use crate::{
    model::{Branch, Digest, InstallationId, PrNumber, RepoId, RepoName, Sha},
    queue::{ChangeKey, RepoWork, WorkKey},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServedRepo {
    pub id: RepoId,
    pub installation: InstallationId,
    pub name: RepoName,
    pub private: bool,
    pub default_branch: Option<Branch>,
    /// False while its installation is suspended, and once it is removed or deleted.
    pub active: bool,
    /// GitHub refuses every write to it. Its pages stay.
    pub archived: bool,
    pub first_seen: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenPull {
    pub number: PrNumber,
    pub target: Branch,
    /// In a stack, the branch below it.
    pub lower_branch: Option<Branch>,
    pub fingerprint: Digest,
}

impl FromRow<'_, AnyRow> for ServedRepo {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: RepoId(row.number("id")?),
            installation: InstallationId(row.number("installation_id")?),
            name: row.parsed("name")?,
            private: row.flag("private")?,
            default_branch: row.optional("default_branch", RowExt::text)?.map(Branch::new),
            active: row.flag("active")?,
            archived: row.flag("archived")?,
            first_seen: row.time("first_seen")?,
        })
    }
}

impl FromRow<'_, AnyRow> for OpenPull {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            number: PrNumber(row.number("number")?),
            target: Branch::new(row.text("target")?),
            lower_branch: row.optional("lower_branch", RowExt::text)?.map(Branch::new),
            fingerprint: Digest::new(row.text("fingerprint")?),
        })
    }
}

impl Store {
    pub async fn repo(&self, id: RepoId) -> Result<Option<ServedRepo>> {
        let query = sqlx::query_as("SELECT * FROM repositories WHERE id = $1");
        Ok(query.bind(id.0).fetch_optional(&self.readers).await?)
    }

    pub async fn active_repos(&self) -> Result<Vec<ServedRepo>> {
        let query = sqlx::query_as("SELECT * FROM repositories WHERE active = 1 ORDER BY name");
        Ok(query.fetch_all(&self.readers).await?)
    }

    pub async fn open_pulls(&self, repo: RepoId) -> Result<Vec<OpenPull>> {
        let query = sqlx::query_as("SELECT * FROM open_pulls WHERE repo_id = $1 ORDER BY number");
        Ok(query.bind(repo.0).fetch_all(&self.readers).await?)
    }

    /// `preferred` if it has been judged on this branch, else the last commit that was.
    pub async fn judged_commit(
        &self,
        repo: RepoId,
        branch: &Branch,
        preferred: &Sha,
    ) -> Result<Option<Sha>> {
        let row = sqlx::query(
            "SELECT sha FROM judged_pushes WHERE repo_id = $1 AND branch = $2
             ORDER BY CASE WHEN sha = $3 THEN 0 ELSE 1 END, serial DESC LIMIT 1",
        )
        .bind(repo.0)
        .bind(branch.as_str())
        .bind(preferred.as_str())
        .fetch_optional(&self.readers)
        .await?;
        Ok(row.map(|row| row.parsed("sha")).transpose()?)
    }

    pub async fn branches_judged_since(
        &self,
        repo: RepoId,
        since: Timestamp,
    ) -> Result<Vec<Branch>> {
        let names: Vec<String> = sqlx::query_scalar(
            "SELECT DISTINCT branch FROM judged_pushes WHERE repo_id = $1 AND judged_at >= $2",
        )
        .bind(repo.0)
        .bind(millis(since))
        .fetch_all(&self.readers)
        .await?;
        Ok(names.into_iter().map(Branch::new).collect())
    }
}

impl Transaction {
    /// Takes the repository's lock, and returns what was known of it.
    pub async fn locked_repo(&mut self, id: RepoId) -> Result<Option<ServedRepo>> {
        self.lock(id).await?;
        let query = sqlx::query_as("SELECT * FROM repositories WHERE id = $1");
        Ok(query.bind(id.0).fetch_optional(&mut *self.tx).await?)
    }

    /// A repository that is new, back, unarchived, renamed or moved is resynced and resumed.
    pub async fn save_repo(&mut self, repo: &ServedRepo) -> Result<()> {
        let known = self.locked_repo(repo.id).await?;
        sqlx::query(
            "INSERT INTO repositories (id, installation_id, name, private, default_branch, active, first_seen,
                 archived)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (id) DO UPDATE SET installation_id = $2, name = $3, private = $4,
                 default_branch = COALESCE($5, repositories.default_branch), active = $6, archived = $8",
        )
        .bind(repo.id.0)
        .bind(repo.installation.0)
        .bind(repo.name.as_str())
        .bind(i64::from(repo.private))
        .bind(repo.default_branch.as_ref().map(Branch::to_string))
        .bind(i64::from(repo.active))
        .bind(millis(repo.first_seen)).bind(i64::from(repo.archived))
        .execute(&mut *self.tx)
        .await?;
        let as_before = known.is_some_and(|known| {
            known.active
                && !known.archived
                && (&known.name, known.installation) == (&repo.name, repo.installation)
        });
        if repo.active && !repo.archived && !as_before {
            self.resume(repo.id).await?;
            self.enqueue(&WorkKey::Repo(repo.id, RepoWork::Resync)).await?;
        }
        Ok(())
    }

    pub async fn save_open_pull(&mut self, repo: RepoId, pull: &OpenPull) -> Result<()> {
        sqlx::query(
            "INSERT INTO open_pulls (repo_id, number, work_key, target, fingerprint, lower_branch)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (repo_id, number)
             DO UPDATE SET target = $4, fingerprint = $5, lower_branch = $6",
        )
        .bind(repo.0)
        .bind(pull.number.0)
        .bind(WorkKey::change(repo, ChangeKey::pull_request(pull.number)).to_string())
        .bind(pull.target.as_str())
        .bind(pull.fingerprint.as_str())
        .bind(pull.lower_branch.as_ref().map(Branch::to_string))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// Whether an open pull request is held against the branch.
    pub async fn is_target(&mut self, repo: RepoId, branch: &Branch) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM open_pulls WHERE repo_id = $1 AND $2 IN (target, lower_branch) LIMIT 1",
        );
        Ok(query.bind(repo.0).bind(branch.as_str()).fetch_optional(&mut *self.tx).await?.is_some())
    }

    pub async fn forget_open_pull(&mut self, repo: RepoId, number: PrNumber) -> Result<()> {
        let query = sqlx::query("DELETE FROM open_pulls WHERE repo_id = $1 AND number = $2");
        query.bind(repo.0).bind(number.0).execute(&mut *self.tx).await?;
        Ok(())
    }

    pub async fn push_judged(&mut self, repo: RepoId, branch: &Branch, commit: &Sha) -> Result<()> {
        sqlx::query(
            "INSERT INTO judged_pushes (repo_id, branch, sha, serial, judged_at)
             SELECT $1, $2, $3, COALESCE(MAX(serial), 0) + 1, $4
             FROM judged_pushes WHERE repo_id = $1 AND branch = $2
             ON CONFLICT (repo_id, branch, sha) DO NOTHING",
        )
        .bind(repo.0)
        .bind(branch.as_str())
        .bind(commit.as_str())
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
