//! Proofgate decides which checks a change needs, runs them on labelled runners, and judges tests
//! and benchmarks against the change's own baseline. `docs/architecture.md` is the map.

mod accounting;
mod audit;
mod bench;
mod change;
mod check_run;
mod cli;
mod clock;
mod commands;
mod doctor;
mod engine;
mod exec;
mod files;
mod gate;
mod git;
mod github;
mod history;
mod job;
mod judge;
mod local;
mod model;
mod overview;
mod plan;
mod platform;
mod policy;
mod protocol;
mod queue;
mod render;
mod schedule;
mod settings;
mod store;
mod testdiff;
mod trust;
mod web;

pub use cli::main;

/// For this package's tests and benchmarks only. Nothing in here is stable.
#[doc(hidden)]
pub mod internals {
    pub use crate::clock::Clock;

    pub mod accounting {
        pub use crate::accounting::*;
    }
    pub mod audit {
        pub use crate::audit::*;
    }
    pub mod bench {
        pub use crate::bench::*;
    }
    pub mod engine {
        pub use crate::engine::*;
    }
    pub mod exec {
        pub use crate::exec::*;
    }
    pub mod files {
        pub use crate::files::*;
    }
    pub mod gate {
        pub use crate::gate::*;
    }
    pub mod git {
        pub use crate::git::*;
    }
    pub mod github {
        pub use crate::github::*;
    }
    pub mod judge {
        pub use crate::judge::*;
    }
    pub mod model {
        pub use crate::model::*;
    }
    pub mod plan {
        pub use crate::plan::*;
    }
    pub mod policy {
        pub use crate::policy::*;
    }
    pub mod protocol {
        pub use crate::protocol::*;
    }
    pub mod render {
        pub use crate::render::*;
    }
    pub mod settings {
        pub use crate::settings::*;
    }
    pub mod change {
        pub use crate::change::*;
    }
    pub mod check_run {
        pub use crate::check_run::*;
    }
    pub mod commands {
        pub use crate::commands::*;
    }
    pub mod history {
        pub use crate::history::*;
    }
    pub mod job {
        pub use crate::job::*;
    }
    pub mod local {
        pub use crate::local::*;
    }
    pub mod overview {
        pub use crate::overview::*;
    }
    pub mod queue {
        pub use crate::queue::*;
    }
    pub mod schedule {
        pub use crate::schedule::*;
    }
    pub mod store {
        pub use crate::store::*;
    }
    pub mod testdiff {
        pub use crate::testdiff::*;
    }
    pub mod web {
        pub use crate::web::*;
    }
}
