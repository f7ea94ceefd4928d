//! The App itself: who it is, where it is installed, and what GitHub tried to deliver to it.

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{ApiClient, ApiPage, GitHubRepository, Result};
use crate::model::{DeliveryId, GitHubProduct, InstallationId};

#[derive(Debug, Clone, Deserialize)]
pub struct GitHubApp {
    pub slug: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct AppInstallation {
    pub id: InstallationId,
    pub suspended_at: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct LoggedDelivery {
    pub id: i64,
    pub guid: DeliveryId,
    pub delivered_at: Timestamp,
    pub event: String,
    pub action: Option<String>,
}

impl ApiClient {
    /// An Enterprise Server names its version in every answer.
    pub async fn product(&self) -> Result<GitHubProduct> {
        let response = self.send(Method::GET, "/app", None, None, None).await?;
        Ok(match response.header("x-github-enterprise-version") {
            Some(_) => GitHubProduct::EnterpriseServer,
            None => GitHubProduct::Cloud,
        })
    }

    pub async fn app(&self) -> Result<GitHubApp> {
        self.get("/app").await
    }

    pub async fn installations(&self) -> Result<Vec<AppInstallation>> {
        self.all("/app/installations?per_page=100", |page| page).await
    }

    pub async fn installed_repositories(&self) -> Result<Vec<GitHubRepository>> {
        #[derive(Deserialize)]
        struct Listed {
            repositories: Vec<GitHubRepository>,
        }
        self.all("/installation/repositories?per_page=100", |page: Listed| page.repositories).await
    }

    /// A page of deliveries, newest first. `next` comes from the page before.
    pub async fn delivery_log(&self, next: Option<&str>) -> Result<ApiPage<Vec<LoggedDelivery>>> {
        self.page_once(next.unwrap_or("/app/hook/deliveries?per_page=100")).await
    }

    pub async fn delivery_payload(&self, delivery: &LoggedDelivery) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Detail {
            request: Sent,
        }
        #[derive(Deserialize)]
        struct Sent {
            payload: Option<Box<RawValue>>,
        }
        let detail: Detail =
            self.get_once(&format!("/app/hook/deliveries/{}", delivery.id)).await?;
        Ok(detail.request.payload.map(|payload| payload.get().into()))
    }
}
