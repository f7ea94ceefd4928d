//! `--github`, for the commands that write or review workflows.

use std::path::Path;

use crate::{git::LocalRepository, model::GitHubProduct};

#[derive(Debug, clap::Args)]
pub struct ProductFlag {
    /// Where the repository is hosted [default: by the address of its remote `origin`]
    #[arg(long, value_name = "PRODUCT")]
    github: Option<ProductName>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum ProductName {
    Cloud,
    EnterpriseServer,
}

impl ProductFlag {
    /// The product that hosts the repository which `folder` is in.
    pub fn product(&self, folder: &Path) -> GitHubProduct {
        match self.github {
            Some(ProductName::Cloud) => GitHubProduct::Cloud,
            Some(ProductName::EnterpriseServer) => GitHubProduct::EnterpriseServer,
            None => {
                let origin = LocalRepository::open(folder).ok().and_then(|local| local.origin());
                origin.as_deref().map(GitHubProduct::of_remote).unwrap_or_default()
            }
        }
    }
}
