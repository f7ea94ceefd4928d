//! The policy as it is written. The doc comments are what an editor shows from the JSON Schema.

use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    Forks, Role, schema,
    yaml::{At, Key, List, Map, OrEmpty, Shape, Text},
};
use crate::model::{BaseTree, Baseline, BenchAllowance, Shell, TestAllowance, TestConcern};

pub type On = At<Shape<Vec<Text>, Events>>;
pub type Matrix = At<Shape<Vec<At<Map<Text>>>, Map<List>>>;
pub type Container = At<Shape<IgnoredAny, ContainerFields>>;

/// Which checks a change needs, where they run, and how they are judged.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Proofgate policy")]
pub struct Policy {
    /// The version of this format.
    #[serde(rename = "version")]
    #[schemars(schema_with = "schema::version")]
    _version: IgnoredAny,
    /// The triggers of each check that has none of its own. Default: every pull request.
    #[serde(default)]
    #[schemars(schema_with = "schema::on")]
    pub on: Key<On>,
    /// Who may `/override` a check. Default: admin.
    #[serde(default, rename = "override")]
    pub override_needs: Key<Role>,
    /// Where jobs run, by an id that checks refer to.
    #[serde(default)]
    pub runners: Map<OrEmpty<Runner>>,
    /// Path patterns by name. A flag is true when a changed path matches.
    #[serde(default)]
    pub flags: Map<List>,
    /// The checks, by id.
    pub checks: At<Map<Check>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Events {
    /// Pull requests and the merge queue.
    pub pull_request: Key<OrEmpty<PullRequest>>,
    /// Pushes to a branch.
    pub push: Key<OrEmpty<Push>>,
    /// `/test` or `/bench` in a pull request's comment.
    pub command: Key<OrEmpty<NoOptions>>,
    /// A run started by hand.
    pub manual: Key<OrEmpty<NoOptions>>,
    /// Runs on the default branch at set times.
    pub schedule: Key<At<Vec<Schedule>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PullRequest {
    /// Only pull requests that target these branches.
    pub branches: Key<List>,
    /// All pull requests but those that target these branches.
    pub branches_ignore: Key<List>,
    /// Whether drafts run the check. Default: true.
    pub drafts: Key<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Push {
    /// Only pushes to these branches.
    pub branches: Key<List>,
    /// All pushes but those to these branches.
    pub branches_ignore: Key<List>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoOptions {}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Minute, hour, day of the month, month and day of the week, in UTC.
    pub cron: Text,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runner {
    /// A runner must have all of these labels.
    pub labels: Key<List>,
    /// A runner group.
    pub group: Key<Text>,
    /// The most jobs at once, across all pull requests. Default: no limit.
    pub max_parallel: Key<At<u32>>,
    /// How long a job may wait for a runner. Default: 12h.
    pub queue_timeout: Key<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Check {
    /// The check run's name. Default: the id.
    pub name: Key<Text>,
    /// Replaces the default triggers.
    #[schemars(schema_with = "schema::on")]
    pub on: Key<On>,
    /// Run only if a changed path matches.
    pub paths: Key<List>,
    /// Run unless every changed path matches.
    pub paths_ignore: Key<List>,
    /// Whether the `proofgate` check run waits for this one. Default: true.
    pub required: Key<bool>,
    /// Ids of checks that must pass first.
    pub needs: Key<List>,
    /// Whether a fork's code runs. Default: approve, but never with `workflow`.
    pub forks: Key<Forks>,
    /// Values that a command or a manual run may set.
    pub inputs: Map<OrEmpty<Input>>,
    /// A list of cells, or axes to combine. Each cell is one job and one check run.
    #[schemars(schema_with = "schema::matrix")]
    pub matrix: Key<Matrix>,
    /// An id under `runners`.
    pub runner: Key<Text>,
    /// How long a job may run, such as `90m`. Default: 6h.
    pub timeout: Key<Text>,
    /// The image that the scripts run in.
    #[schemars(schema_with = "schema::container")]
    pub container: Key<Container>,
    /// Environment variables for the scripts.
    pub env: Map<Text>,
    /// What runs the scripts. Default: the runner's usual shell.
    pub shell: Key<At<Shell>>,
    /// Whether submodules are checked out. Default: false.
    #[schemars(schema_with = "schema::submodules")]
    pub submodules: Key<Text>,
    /// Your extended copy of the job workflow. Default: proofgate-job.yml.
    pub job_workflow: Key<Text>,
    /// A script that runs once for each side, before `run`.
    pub build: Key<Text>,
    /// The script that does the check, or a list of scripts that each run whatever the others did.
    pub run: Key<List>,
    /// A workflow of your own that does the check, in place of `run`.
    pub workflow: Key<At<Workflow>>,
    /// Judge test reports: only failures that the change brings decide.
    pub tests: Key<At<Tests>>,
    /// Judge benchmark reports: the base against the head.
    pub benchmark: Key<At<Benchmark>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// The value when none is given. Default: empty.
    pub default: Key<Text>,
    /// Shown by `/help`.
    pub description: Key<Text>,
    /// The allowed values.
    pub options: Key<List>,
    /// A regular expression that the whole value must match.
    pub pattern: Key<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContainerFields {
    pub image: Text,
    /// Options for `docker create`.
    #[serde(default)]
    pub options: Key<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["file"]))]
pub struct Workflow {
    /// A file name under .github/workflows.
    pub file: Key<Text>,
    /// The branch or tag whose copy runs. Default: the default branch.
    #[serde(rename = "ref")]
    pub git_ref: Key<Text>,
    /// The name of the job whose conclusion counts. Default: the whole run's.
    pub job: Key<Text>,
    /// The inputs of the dispatch.
    pub inputs: Map<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tests {
    /// What `run` writes, relative to the checkout. With `workflow`, the same as `head-reports`.
    pub reports: Key<List>,
    /// The base's reports in the workflow's artifacts.
    pub base_reports: Key<List>,
    /// The head's reports in the workflow's artifacts.
    pub head_reports: Key<List>,
    /// When the base's tests run. Default: on-failure.
    pub baseline: Key<At<Baseline>>,
    /// How often the head runs again after new failures. Default: 0.
    pub retries: Key<At<u32>>,
    /// What blocks besides new failures.
    #[schemars(schema_with = "schema::values::<TestConcern>")]
    pub fail_on: Key<List>,
    /// What passes without a writer's acceptance.
    #[schemars(schema_with = "schema::values::<TestAllowance>")]
    pub allow: Key<List>,
    /// What the base is built on. Default: clean.
    pub base_tree: Key<At<BaseTree>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Benchmark {
    /// What `run` writes, relative to the checkout. With `workflow`, the same as `head-reports`.
    pub reports: Key<List>,
    /// The base's reports in the workflow's artifacts.
    pub base_reports: Key<List>,
    /// The head's reports in the workflow's artifacts.
    pub head_reports: Key<List>,
    /// The smallest relative change that counts. Default: 2%.
    pub threshold: Key<Text>,
    /// The smallest absolute change that counts, such as `2ms`.
    pub min_delta: Key<Text>,
    /// Patterns of the series that are judged. Default: all.
    pub include: Key<List>,
    /// Patterns of series in which a higher value is better, whatever their unit.
    pub higher_is_better: Key<List>,
    /// Patterns of series in which a lower value is better, whatever their unit.
    pub lower_is_better: Key<List>,
    /// The most rounds of base and head. Default: 10.
    pub max_rounds: Key<At<u32>>,
    /// Believe one run's own noise instead of asking for more rounds. Default: false.
    pub trust_single_run: Key<bool>,
    /// A new value starts a new baseline in the history.
    pub series: Key<Text>,
    /// What passes without a writer's acceptance.
    #[schemars(schema_with = "schema::values::<BenchAllowance>")]
    pub allow: Key<List>,
}
