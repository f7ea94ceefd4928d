//! What a maintainer can ask for.

use serde::{Deserialize, Serialize};

use crate::{model::Sha, policy::InputValues};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SlashCommand {
    /// `/test [CHECK…] [key=value…]`
    Test(CheckSelection),
    /// `/bench [CHECK] [key=value…]`
    Bench(CheckSelection),
    Retest,
    Cancel,
    OkToTest {
        sha: Sha,
    },
    Override {
        check: String,
        reason: String,
    },
    Help,
}

/// Checks and inputs as they were typed, not yet held against a policy.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckSelection {
    pub checks: Vec<String>,
    pub inputs: InputValues,
    /// `policy=head`: try the pull request's own policy.
    pub head_policy: bool,
}
