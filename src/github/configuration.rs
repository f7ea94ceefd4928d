//! How people have configured the App and a repository. Only `doctor` reads it.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{ApiClient, RefTarget, RepoApi, Result, escape, found};
use crate::{
    audit::{AppGrants, DeliveryAttempt, RequiredCheckRule},
    model::{AppId, Branch, InstallationId, Login},
};

#[derive(Debug, Clone, Deserialize)]
pub struct AppRegistration {
    pub slug: String,
    pub html_url: Url,
    #[serde(flatten)]
    pub grants: AppGrants,
}

#[derive(Debug, Clone, Deserialize)]
pub struct InstallationDetails {
    pub id: InstallationId,
    pub account: AccountOwner,
    pub suspended_at: Option<String>,
    #[serde(flatten)]
    pub grants: AppGrants,
}

#[derive(Debug, Clone, Deserialize)]
pub struct AccountOwner {
    /// An enterprise has a slug instead.
    #[serde(alias = "slug")]
    pub login: Login,
}

#[derive(Debug, Clone, Deserialize)]
pub struct HookConfig {
    pub url: Option<String>,
    /// Asterisks, if a secret is set.
    pub secret: Option<String>,
    /// GitHub sends a string or a number.
    #[serde(default)]
    insecure_ssl: Value,
}

impl HookConfig {
    pub fn verifies_tls(&self) -> bool {
        self.insecure_ssl != "1" && self.insecure_ssl != 1
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct BranchSummary {
    pub name: Branch,
    pub commit: RefTarget,
    protected: bool,
    protection: Option<Protection>,
}

#[derive(Debug, Clone, Deserialize)]
struct Protection {
    enabled: Option<bool>,
    required_status_checks: Option<ClassicChecks>,
}

#[derive(Debug, Clone, Deserialize)]
struct ClassicChecks {
    enforcement_level: Option<String>,
    checks: Option<Vec<RequiredCheck>>,
}

#[derive(Debug, Clone, Deserialize)]
struct RequiredCheck {
    context: String,
    /// Absent or -1 for any App.
    #[serde(alias = "integration_id")]
    app_id: Option<AppId>,
}

impl From<RequiredCheck> for RequiredCheckRule {
    fn from(check: RequiredCheck) -> Self {
        Self { name: check.context, source: check.app_id.filter(|app| app.0 > 0) }
    }
}

impl BranchSummary {
    /// The checks that classic protection requires. `None` if the summary does not say.
    fn classic_checks(&self) -> Option<Vec<RequiredCheck>> {
        if !self.protected || self.protection.as_ref()?.enabled == Some(false) {
            return Some(Vec::new());
        }
        let required = self.protection.as_ref()?.required_status_checks.as_ref()?;
        match required.enforcement_level.as_deref() {
            Some("off") => Some(Vec::new()),
            _ => required.checks.clone(),
        }
    }
}

impl ApiClient {
    pub async fn registration(&self) -> Result<AppRegistration> {
        self.get_once("/app").await
    }

    pub async fn installation_details(&self) -> Result<Vec<InstallationDetails>> {
        self.all("/app/installations?per_page=100", |page| page).await
    }

    /// `None` if the App's webhook is not active.
    pub async fn hook_config(&self) -> Result<Option<HookConfig>> {
        found(self.get_once("/app/hook/config").await)
    }

    /// The last hundred attempts, newest first.
    pub async fn delivery_attempts(&self) -> Result<Vec<DeliveryAttempt>> {
        self.get_once("/app/hook/deliveries?per_page=100").await
    }
}

impl RepoApi {
    /// `None` in a repository without commits.
    pub async fn branch_summary(&self, branch: &Branch) -> Result<Option<BranchSummary>> {
        found(self.get_once(&self.path(format!("/branches/{}", escape(branch.as_str())))).await)
    }

    /// The branches under a ruleset or classic protection.
    pub async fn protected_branches(&self) -> Result<Vec<BranchSummary>> {
        self.all(&self.path("/branches?protected=true&per_page=100"), |page| page).await
    }

    /// The checks that the active rulesets of every level require.
    pub async fn required_by_rulesets(&self, branch: &Branch) -> Result<Vec<RequiredCheckRule>> {
        #[derive(Deserialize)]
        struct Rule {
            parameters: Option<Parameters>,
        }
        #[derive(Deserialize)]
        struct Parameters {
            #[serde(default)]
            required_status_checks: Vec<RequiredCheck>,
        }
        let path = self.path(format!("/rules/branches/{}?per_page=100", escape(branch.as_str())));
        let rules: Vec<Rule> = self.all(&path, |page| page).await?;
        let parameters = rules.into_iter().filter_map(|rule| rule.parameters);
        Ok(parameters.flat_map(|it| it.required_status_checks).map(Into::into).collect())
    }

    /// The checks that classic protection requires. If the branch's summary does not list them,
    /// reading them takes `administration: read`.
    pub async fn required_by_protection(
        &self,
        branch: &BranchSummary,
    ) -> Result<Vec<RequiredCheckRule>> {
        #[derive(Deserialize)]
        struct Required {
            checks: Vec<RequiredCheck>,
        }
        let checks = match branch.classic_checks() {
            Some(checks) => checks,
            None => {
                let name = escape(branch.name.as_str());
                let path = self.path(format!("/branches/{name}/protection/required_status_checks"));
                found(self.get_once::<Required>(&path).await)?.map_or(Vec::new(), |it| it.checks)
            }
        };
        Ok(checks.into_iter().map(Into::into).collect())
    }

    /// `active`, or why it is disabled. `None` if Actions does not know the file.
    pub async fn workflow_state(&self, file: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Workflow {
            state: String,
        }
        let path = self.path(format!("/actions/workflows/{}", escape(file)));
        Ok(found(self.get_once::<Workflow>(&path).await)?.map(|workflow| workflow.state))
    }
}
