//! Where and how a job's scripts run.

use serde::{Deserialize, Serialize};

use super::{ids::MachineName, pattern::Patterns};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunsOn {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Container {
    pub image: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shell {
    Bash,
    Sh,
    Pwsh,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubmoduleMode {
    #[default]
    None,
    TopLevel,
    Recursive,
}

/// A check's scripts, as a runner gets them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckScripts {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    pub run: RunScripts,
    /// `None` for the runner's usual shell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shell: Option<Shell>,
    #[serde(default)]
    pub submodules: SubmoduleMode,
    /// Whether Git LFS objects take the place of their pointers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lfs: bool,
    /// The files that are handed to the checks that need this one.
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub outputs: Patterns,
    /// How many jobs share the check's work. `None` if the policy does not split it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shards: Option<u32>,
    /// The files that the scripts get. All of them if it is empty.
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub checkout: Patterns,
    /// A pass may stand for other commits, so the scripts learn nothing of this one but its files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reusable: bool,
}

impl CheckScripts {
    /// Whether the checkout is of a commit that is made for it, with only the job's files.
    pub fn narrows_checkout(&self) -> bool {
        self.is_reusable || !self.checkout.is_empty()
    }
}

/// The scripts under `run`. Each runs whatever the ones before it did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RunScripts {
    One(String),
    Several(Vec<String>),
}

impl RunScripts {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(script) => std::slice::from_ref(script),
            Self::Several(scripts) => scripts,
        }
    }
}

/// In a machine's name, between its count of CPUs and its GPUs.
const BEFORE_GPUS: &str = "cpu + ";

impl MachineName {
    /// For a name that ends in its count of CPUs, as `-4cpu`.
    pub fn with_gpus(self, gpus: &str) -> Self {
        match self.as_str().strip_suffix("cpu") {
            Some(start) if !gpus.is_empty() => Self::new(format!("{start}{BEFORE_GPUS}{gpus}")),
            _ => self,
        }
    }

    /// `None` if the name has no GPUs in it.
    pub fn without_gpus(&self) -> Option<Self> {
        let (start, _) = self.as_str().split_once(BEFORE_GPUS)?;
        Some(Self::new(format!("{start}cpu")))
    }
}
