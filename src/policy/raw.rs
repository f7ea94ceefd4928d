//! The policy as it is written. An editor shows the doc comments and each `rename` from the JSON
//! Schema.

use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    ForkPolicy, RepoRole, schema_parts,
    valid::CheckRunLayout,
    yaml::YamlListOf,
    yaml::{Located, OptionalKey, OrEmpty, YamlList, YamlMap, YamlShape, YamlText},
};
use crate::model::{BaseTree, BaselineMode, BenchAllowance, Shell, TestAllowance, TestConcern};

pub type RawOn = Located<YamlShape<Vec<YamlText>, RawEvents>>;
pub type RawMatrix = Located<YamlShape<Vec<Located<YamlMap<YamlText>>>, YamlMap<RawAxis>>>;
/// The values of an axis, or under `exclude` the combinations to leave out.
pub type RawAxis = YamlListOf<YamlMap<YamlText>>;
pub type RawContainer = Located<YamlShape<IgnoredAny, RawContainerFields>>;

/// Which checks a change needs, where they run, and how they are judged.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Proofgate policy")]
pub struct RawPolicy {
    /// The version of this format.
    #[serde(rename = "version")]
    #[schemars(schema_with = "schema_parts::version")]
    _version: IgnoredAny,
    /// The triggers of each check that has none of its own. Default: every pull request.
    #[serde(default)]
    #[schemars(schema_with = "schema_parts::on::<RawEvents>")]
    pub on: OptionalKey<RawOn>,
    /// Who may `/override` a check. Default: admin.
    #[serde(default, rename = "override")]
    pub override_needs: OptionalKey<RepoRole>,
    /// Where jobs run, by an id that checks refer to.
    #[serde(default)]
    pub runners: YamlMap<OrEmpty<RawRunner>>,
    /// Path patterns by name. A flag is true when a changed path matches.
    #[serde(default)]
    pub flags: YamlMap<YamlList>,
    /// The checks, by id.
    pub checks: Located<YamlMap<RawCheck>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Events", default, deny_unknown_fields)]
pub struct RawEvents {
    /// Pull requests and the merge queue.
    pub pull_request: OptionalKey<OrEmpty<RawPullRequest>>,
    /// The merge queue alone.
    pub merge_group: OptionalKey<OrEmpty<RawMergeGroup>>,
    /// Pushes to a branch.
    pub push: OptionalKey<OrEmpty<RawPush>>,
    /// `/test` or `/bench` in a pull request's comment.
    pub command: OptionalKey<OrEmpty<RawNoOptions>>,
    /// A run started by hand.
    pub manual: OptionalKey<OrEmpty<RawNoOptions>>,
    /// Runs on the default branch at set times.
    pub schedule: OptionalKey<Located<Vec<RawSchedule>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "PullRequest", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawPullRequest {
    /// Only pull requests that target these branches.
    pub branches: OptionalKey<YamlList>,
    /// All pull requests but those that target these branches.
    pub branches_ignore: OptionalKey<YamlList>,
    /// Whether drafts run the check. Default: true.
    pub drafts: OptionalKey<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "MergeGroup", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawMergeGroup {
    /// Only the queues of these branches.
    pub branches: OptionalKey<YamlList>,
    /// The queues of all branches but these.
    pub branches_ignore: OptionalKey<YamlList>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Push", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawPush {
    /// Only pushes to these branches.
    pub branches: OptionalKey<YamlList>,
    /// All pushes but those to these branches.
    pub branches_ignore: OptionalKey<YamlList>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "NoOptions", deny_unknown_fields)]
pub struct RawNoOptions {}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename = "Schedule", deny_unknown_fields)]
pub struct RawSchedule {
    /// Minute, hour, day of the month, month and day of the week, in UTC.
    pub cron: YamlText,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Runner", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawRunner {
    /// A runner must have all of these labels.
    pub labels: OptionalKey<YamlList>,
    /// A runner group.
    pub group: OptionalKey<YamlText>,
    /// The most jobs at once, across all pull requests. Default: no limit.
    pub max_parallel: OptionalKey<Located<u32>>,
    /// How long a job may wait for a runner. Default: 12h.
    pub queue_timeout: OptionalKey<YamlText>,
    /// Kinds of machine, any of which can do a job. It goes to the one with the most free room.
    pub pool: OptionalKey<Located<Vec<Located<RawPoolMember>>>>,
    /// A JSON file that gives the labels. `labels` or `pool` is the fallback.
    pub from: OptionalKey<RawLabelSource>,
    /// How long a pool's member may take to start a job before the job leaves it. Default: 5m.
    pub pickup_timeout: OptionalKey<YamlText>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "PoolMember", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawPoolMember {
    /// A runner must have all of these labels.
    pub labels: OptionalKey<YamlList>,
    /// A runner group.
    pub group: OptionalKey<YamlText>,
    /// The most jobs at once on this member. Default: no limit.
    pub max_parallel: OptionalKey<Located<u32>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename = "LabelSource", deny_unknown_fields)]
pub struct RawLabelSource {
    /// OWNER/NAME. The file is read from its default branch.
    pub repo: YamlText,
    /// The file's path.
    pub path: YamlText,
    /// A JSON pointer to a label, or to a list of `{label, weight}` or `{label, count}`.
    pub pointer: YamlText,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Condition", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawCondition {
    /// One of these flags must be true.
    pub flags: OptionalKey<YamlList>,
    /// None of these flags may be true.
    pub not_flags: OptionalKey<YamlList>,
    /// The pull request must have one of these labels.
    pub labels: OptionalKey<YamlList>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Check", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawCheck {
    /// The check run's name, which may use `${{ matrix.NAME }}`. Default: the id.
    pub name: OptionalKey<YamlText>,
    /// Replaces the default triggers.
    #[schemars(schema_with = "schema_parts::on::<RawEvents>")]
    pub on: OptionalKey<RawOn>,
    /// Run only if a changed path matches.
    pub paths: OptionalKey<YamlList>,
    /// Run unless every changed path matches.
    pub paths_ignore: OptionalKey<YamlList>,
    /// Run only if every key holds.
    #[serde(rename = "if")]
    #[schemars(with = "RawCondition")]
    pub condition: OptionalKey<Located<YamlShape<IgnoredAny, RawCondition>>>,
    /// Whether the `proofgate` check run waits for this one. Default: true.
    pub required: OptionalKey<bool>,
    /// Ids of checks that must pass first: those of their cells that agree with this one.
    pub needs: OptionalKey<YamlList>,
    /// Whether a fork's code runs. Default: approve, but never with `workflow`.
    pub forks: OptionalKey<ForkPolicy>,
    /// Values that a command or a manual run may set.
    pub inputs: YamlMap<OrEmpty<RawInput>>,
    /// A list of cells, or axes to combine. Each cell is one job.
    #[schemars(schema_with = "schema_parts::matrix")]
    pub matrix: OptionalKey<RawMatrix>,
    /// A check run for each cell, or one for all. Default: one if there are more than 16 cells.
    pub check_runs: OptionalKey<CheckRunLayout>,
    /// An id under `runners`.
    pub runner: OptionalKey<YamlText>,
    /// How long a job may run, such as `90m`. Default: 5h45m, or 6h with `workflow`.
    pub timeout: OptionalKey<YamlText>,
    /// The image that the scripts run in.
    #[schemars(schema_with = "schema_parts::container::<RawContainerFields>")]
    pub container: OptionalKey<RawContainer>,
    /// Environment variables for the scripts.
    pub env: YamlMap<YamlText>,
    /// What runs the scripts. Default: the runner's usual shell.
    pub shell: OptionalKey<Located<Shell>>,
    /// The job gets only the files that match. Default: all.
    pub checkout: OptionalKey<YamlList>,
    /// Whether a pass stands for later jobs that would get the same files. Default: false.
    #[schemars(schema_with = "schema_parts::switch_or::<RawReuse>")]
    pub reuse: OptionalKey<Located<YamlShape<IgnoredAny, RawReuse>>>,
    /// Whether submodules are checked out. Default: false.
    #[schemars(schema_with = "schema_parts::submodules")]
    pub submodules: OptionalKey<YamlText>,
    /// Whether Git LFS objects are downloaded. Default: false.
    pub lfs: OptionalKey<Located<bool>>,
    /// Your extended copy of the job workflow. Default: proofgate-job.yml.
    pub job_workflow: OptionalKey<YamlText>,
    /// A script that runs once for each side, before `run`.
    pub build: OptionalKey<YamlText>,
    /// The script that does the check, or a list of scripts that each run whatever the others did.
    pub run: OptionalKey<YamlList>,
    /// Files or folders that the scripts make, and that the checks that need this one get.
    pub outputs: OptionalKey<YamlList>,
    /// How many jobs share the work. Scripts get PROOFGATE_SHARD, from 1, and PROOFGATE_SHARDS.
    pub shards: OptionalKey<Located<u32>>,
    /// A workflow of your own that does the check, in place of `run`.
    pub workflow: OptionalKey<Located<RawWorkflow>>,
    /// Judge test reports: only failures that the change brings decide.
    pub tests: OptionalKey<Located<RawTests>>,
    /// Judge benchmark reports: the base against the head.
    pub benchmark: OptionalKey<Located<RawBenchmark>>,
    /// Whether a new failure or slowdown on a branch starts a search for its commit. Default: false.
    #[schemars(schema_with = "schema_parts::switch_or::<RawBisect>")]
    pub bisect: OptionalKey<Located<YamlShape<IgnoredAny, RawBisect>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Bisect", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawBisect {
    /// The most commits that one search may build and run. Default: 30.
    pub max_jobs: OptionalKey<Located<u32>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Reuse", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawReuse {
    /// How long a pass may be reused. Default: 7d.
    pub max_age: OptionalKey<YamlText>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Input", default, deny_unknown_fields)]
pub struct RawInput {
    /// The value when none is given. Default: empty.
    pub default: OptionalKey<YamlText>,
    /// Shown by `/help`.
    pub description: OptionalKey<YamlText>,
    /// The allowed values.
    pub options: OptionalKey<YamlList>,
    /// A regular expression that the whole value must match.
    pub pattern: OptionalKey<YamlText>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename = "ContainerFields", deny_unknown_fields)]
pub struct RawContainerFields {
    pub image: YamlText,
    /// Options for `docker create`.
    #[serde(default)]
    pub options: OptionalKey<YamlText>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Workflow", default, deny_unknown_fields)]
#[schemars(extend("required" = ["file"]))]
pub struct RawWorkflow {
    /// A file name under .github/workflows.
    pub file: OptionalKey<YamlText>,
    /// The branch or tag whose copy runs. Default: the default branch.
    #[serde(rename = "ref")]
    pub git_ref: OptionalKey<YamlText>,
    /// The name of the job whose conclusion counts. Default: the whole run's.
    pub job: OptionalKey<YamlText>,
    /// The inputs of the dispatch.
    pub inputs: YamlMap<YamlText>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Tests", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawTests {
    /// What `run` writes, relative to the checkout. With `workflow`, the same as `head-reports`.
    pub reports: OptionalKey<YamlList>,
    /// The base's reports in the workflow's artifacts.
    pub base_reports: OptionalKey<YamlList>,
    /// The head's reports in the workflow's artifacts.
    pub head_reports: OptionalKey<YamlList>,
    /// When the base's tests run. Default: on-failure.
    pub baseline: OptionalKey<Located<BaselineMode>>,
    /// How often the head runs again after new failures. Default: 0.
    pub retries: OptionalKey<Located<u32>>,
    /// What blocks besides new failures.
    #[schemars(schema_with = "schema_parts::values::<TestConcern>")]
    pub fail_on: OptionalKey<YamlList>,
    /// What passes without a writer's acceptance.
    #[schemars(schema_with = "schema_parts::values::<TestAllowance>")]
    pub allow: OptionalKey<YamlList>,
    /// What the base is built on. Default: clean.
    pub base_tree: OptionalKey<Located<BaseTree>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename = "Benchmark", default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawBenchmark {
    /// What `run` writes, relative to the checkout. With `workflow`, the same as `head-reports`.
    pub reports: OptionalKey<YamlList>,
    /// The base's reports in the workflow's artifacts.
    pub base_reports: OptionalKey<YamlList>,
    /// The head's reports in the workflow's artifacts.
    pub head_reports: OptionalKey<YamlList>,
    /// The smallest relative change that counts. Default: 2%.
    pub threshold: OptionalKey<YamlText>,
    /// The smallest absolute change that counts, such as `2ms`.
    pub min_delta: OptionalKey<YamlText>,
    /// Patterns of the series that are judged. Default: all.
    pub include: OptionalKey<YamlList>,
    /// Patterns of series in which a higher value is better, whatever their unit.
    pub higher_is_better: OptionalKey<YamlList>,
    /// Patterns of series in which a lower value is better, whatever their unit.
    pub lower_is_better: OptionalKey<YamlList>,
    /// The most rounds of base and head. Default: 10.
    pub max_rounds: OptionalKey<Located<u32>>,
    /// Believe one run's own noise instead of asking for more rounds. Default: false.
    pub trust_single_run: OptionalKey<bool>,
    /// A new value starts a new baseline in the history.
    pub series: OptionalKey<YamlText>,
    /// What passes without a writer's acceptance.
    #[schemars(schema_with = "schema_parts::values::<BenchAllowance>")]
    pub allow: OptionalKey<YamlList>,
}
