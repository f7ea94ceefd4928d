//! Comments on a pull request.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{RepoApi, Result};
use crate::model::{CommentId, Login, PrNumber};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IssueComment {
    pub id: CommentId,
    pub body: Option<String>,
    pub user: Option<GitHubUser>,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GitHubUser {
    pub login: Login,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl GitHubUser {
    pub fn is_person(&self) -> bool {
        self.kind.as_deref() != Some("Bot") && !self.login.as_str().ends_with("[bot]")
    }
}

impl IssueComment {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn was_edited(&self) -> bool {
        self.updated_at.is_some_and(|updated| updated != self.created_at)
    }
}

impl RepoApi {
    /// The comments created or edited at or after `since`, oldest first.
    pub async fn comments(
        &self,
        pr: PrNumber,
        since: Option<Timestamp>,
    ) -> Result<Vec<IssueComment>> {
        let since = since.map_or_else(String::new, |since| format!("&since={since:.0}"));
        self.all(&self.path(format!("/issues/{pr}/comments?per_page=100{since}")), |page| page)
            .await
    }

    pub async fn create_comment(&self, pr: PrNumber, body: &str) -> Result<CommentId> {
        #[derive(Deserialize)]
        struct Created {
            id: CommentId,
        }
        let path = self.path(format!("/issues/{pr}/comments"));
        Ok(self.post(&path, &json!({ "body": body })).await?.json::<Created>()?.id)
    }

    pub async fn edit_comment(&self, id: CommentId, body: &str) -> Result<()> {
        let path = self.path(format!("/issues/comments/{id}"));
        self.patch(&path, &json!({ "body": body })).await.map(drop)
    }
}
