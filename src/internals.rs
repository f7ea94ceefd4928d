//! What this package's tests and benchmarks use, and no more, so that the compiler sees dead code.
//! Nothing in here is stable.

pub use crate::clock::Clock;

pub mod accounting {
    pub use crate::accounting::{AbsentReport, IgnoredFiles};
}
pub mod audit {
    pub use crate::audit::{AuditLevel, PermissionLevel};
}
pub mod bench {
    pub use crate::bench::{
        BenchComparison, BenchRound, BetterDirection, ClockNote, FIRST_ROUNDS, GpuClock,
        MAX_SERIES, MeasureUnit, Measurement, MissingValue, MissingValueKind, NoiseDoubt,
        RoundError, RoundPair, SampleNoise, SeriesComparison, SeriesStatus, SideMismatch, compare,
        read_round,
    };
}
pub mod bisect {
    pub use crate::bisect::{
        BisectOrder, Bisection, Culprit, CulpritSearch, MOST_RUNS, Probe, ProbeOutcome,
        ProbeReadings, SearchObstacle, SearchResult, SearchStep, SearchVerdict, SeriesRuns,
        SuspectFacts, Symptom, SymptomFinding, TestTally, suspect_weights,
    };
}
pub mod change {
    pub use crate::change::{
        BranchResults, ChangeState, CheckRequest, GateResult, LoadedPolicy, Revision, SavedChange,
    };
}
pub mod check_run {
    pub use crate::check_run::{CheckConclusion, CheckRunContent, CheckRunState};
}
pub mod commands {
    pub use crate::commands::{
        CheckSelection, CheckSelectionError, CommandRequest, CommandSyntaxError, MAX_COMMANDS,
        MAX_LINE_BYTES, RunVerb, SlashCommand, parse, select,
    };
}
pub mod engine {
    pub use crate::engine::{AcceptScope, ActionError, Engine, SweepScope, UndoTarget};
}
pub mod exec {
    pub use crate::exec::{
        CheckoutMode, ExecSite, FetchRemote, OutputsRoute, StepWatcher, amd_models, execute,
        fingerprint, https_start, search_area, source_of, this_machine,
    };
}
pub mod files {
    pub use crate::files::{ArtifactFiles, FolderFiles};
}
pub mod gate {
    pub use crate::gate::{
        ExamplePath, GateDecision, GateTrigger, PathFilterKey, ScopeEvidence, covers, decide,
    };
}
pub mod git {
    pub use crate::git::{
        CommitSpan, GitError, LocalRepository, MirrorPool, MirrorRemote, WorkTree, command,
    };
}
pub mod github {
    pub use crate::github::{HttpTransport, NEEDED_GRANTS};
    pub mod webhook {
        pub use crate::github::webhook::{EVENTS, MAX_DELIVERY_BYTES, essence, is_signed, read};
    }
}
pub mod history {
    pub use crate::history::{
        BenchHistory, HistoryColumn, HistoryPoint, MaintainerNote, PointKind, SeriesInfo,
        SuiteResults, SuiteRun, TestHistory, TestMark, TestState, known_flakes,
    };
    pub mod folder {
        pub use crate::history::folder::{ImportedFiles, PointMeta, UnreadablePath};
    }
    pub mod trend {
        pub use crate::history::trend::{
            HistoryTrend, LevelChange, LevelChangeStatus, PointAssessment, PointRef, SeriesTrend,
            TrendCoverage, assess, folder_rules, trend,
        };
    }
}
pub mod job {
    pub use crate::job::{
        AbortReason, CancelState, CellKey, CellResult, DispatchAnswer, Fingerprint, Job, JobCell,
        JobContext, JobEffect, JobEvent, JobIds, JobState, KeptResult, MergePreview,
        OutcomeSummary, ResultSource, RunRef,
    };
}
pub mod judge {
    pub use crate::judge::{
        BuildError, CheckOutcome, HeadMeasurements, HistoryEntry, JobProblem, LoggedStep,
        OutcomeDetail, OutcomeWithEvidence, PriorEvidence, ProblemCause, SourceLine, StepRef,
        WorkflowEnd, exec_result, first_build_error, workflow_run,
    };
}
pub mod model {
    pub use crate::model::{
        BaseTree, BaselineMode, BenchAllowance, BenchRules, Branch, ChangeSet, ChangedPaths,
        CheckId, CheckKind, CheckScripts, CommitFacts, DeliveryId, Digest, DispatchId, EventName,
        FileError, FlakeRate, GitHubProduct, InstallationId, JobFiles, JobId, KnownFlakes, Login,
        MachineName, Pattern, PatternFilter, Patterns, PointId, PrNumber, Ratio, RepoId,
        ReportFile, ReportLocation, RunAllReason, RunId, RunScripts, RunnerId, Sha, Shell, Side,
        SubmoduleMode, TestAllowance, TestConcern, TestRules, TestedTree, TrackId, UserAccount,
        UserId, Verdict,
    };
}
pub mod overview {
    pub use crate::overview::{CellStanding, CellSummary, HeadSummary, JobSavings, RunnerQueue};
}
pub mod plan {
    pub use crate::plan::plan;
}
pub mod platform {
    pub use crate::platform::InterruptFlag;
}
pub mod policy {
    pub use crate::policy::{
        Check, CheckWork, Diagnostic, DiagnosticSeverity, ForkPolicy, InputProblem, InputValues,
        MatrixCell, Policy, RepoRole, TemplateValues, nearest, parse, parse_in_repository, schema,
        workflow_warnings,
    };
    pub mod limits {
        pub use crate::policy::limits::{
            MAX_AXES, MAX_CELLS, MAX_CHECKS, MAX_DIAGNOSTICS, MAX_NAME_BYTES, MAX_PATTERN_BYTES,
            MAX_PATTERNS, MAX_POLICY_BYTES, MAX_SCRIPT_BYTES, MAX_TOTAL_CELLS, MAX_WORKFLOW_INPUTS,
        };
    }
}
pub mod protocol {
    pub use crate::protocol::{
        ExecJob, ExecResult, ExecStep, JobPart, RESULT_FILE, StepEnd, StepPhase,
    };
}
pub mod public_json {
    pub use crate::public_json::{
        AuditLevelJson, BenchComparisonJson, BetterDirectionJson, CheckOutcomeJson, DiagnosticJson,
        EarlyEndReasonJson, HistoryEntryJson, IncompleteReasonJson, JobProblemJson, JobSavingsJson,
        LevelChangeStatusJson, MissingValueKindJson, NoiseDoubtJson, OutcomeDetailJson,
        PointAssessmentJson, PointKindJson, ProblemCauseJson, RunnerQueueJson, SampleNoiseJson,
        ScopeEvidenceJson, SeriesStatusJson, SeriesTrendJson, SideMismatchJson,
        TestChangeStatusJson, TestCodeJson, TestDiffJson, TestDoubtJson, TestHistoryJson,
        TestStateJson, UnreadablePathJson, VerdictJson, as_json,
    };
    pub mod results_folder {
        pub use crate::public_json::results_folder::results;
    }
}
pub mod queue {
    pub use crate::queue::{ChangeKey, RepoWork, WorkKey, WorkPriority};
}
pub mod render {
    pub use crate::render::ReportContext;
    pub mod bench {
        pub use crate::render::bench::{headline, markdown, terminal, value};
    }
    pub mod dashboard {
        pub use crate::render::dashboard::DASHBOARD_CHECK;
    }
    pub mod diagnostics {
        pub use crate::render::diagnostics::markdown;
    }
    pub mod gate {
        pub use crate::render::gate::{evidence, reason, repeat};
    }
    pub mod help {
        pub use crate::render::help::{help, select_error, syntax_error};
    }
    pub mod history {
        pub use crate::render::history::headline;
        pub mod chart {
            pub use crate::render::history::chart::{phases, series, usual_start};
        }
    }
    pub mod markdown {
        pub use crate::render::markdown::{
            GITHUB_LIMIT, cell_code, clip, clip_start, code, fenced, prose,
        };
    }
    pub mod outcome {
        pub use crate::render::outcome::{annotations, headline, markdown};
    }
    pub mod tests {
        pub use crate::render::tests::{annotations, headline, markdown, terminal};
    }
}
pub mod reuse {
    pub use crate::reuse::Fingerprinter;
}
pub mod run_reason {
    pub use crate::run_reason::{RunReason, RunRequest};
}
pub mod settings {
    pub use crate::settings::{
        CREDENTIALS_FILE, KEYS, NetworkSettings, ProxyAddress, RawSettings, Settings,
    };
}
pub mod store {
    pub use crate::store::{
        BaselineKey, Error, HistoryTrack, LEASE, NewPoint, ServedRepo, Store, SuiteKey, TrackKey,
        WantedChecks, WebhookDelivery, WorkLease,
    };
    pub mod records {
        pub use crate::store::records::{
            AppResyncState, PublishedCheckRuns, PushedResults, RepoResyncState, Stored, decode,
            encode,
        };
    }
}
pub mod testdiff {
    pub use crate::testdiff::{
        EarlyEndReason, IncompleteReason, ReportBlindSpot, RetryEvidence, ScriptOutput, TestChange,
        TestChangeStatus, TestCode, TestDiff, TestDoubt, TestEntry, TestRun, TestRunSummary,
        TestTool, compare, compare_with, excerpt, find_sources, read_run,
    };
}
pub mod trust {
    pub use crate::trust::{may_enter_history, may_keep_tests};
}
pub mod web {
    pub use crate::web::router;
    pub mod dashboard {
        pub use crate::web::dashboard::{RECHECK_AFTER, showcase};
    }
}
