//! Proofgate decides which checks a change needs, runs them on labelled runners, and judges tests
//! and benchmarks against the change's own baseline. `docs/architecture.md` is the map.

mod accounting;
mod audit;
mod bench;
mod cli;
mod clock;
mod doctor;
mod engine;
mod exec;
mod files;
mod gate;
mod git;
mod github;
mod judge;
mod model;
mod plan;
mod platform;
mod policy;
mod protocol;
mod render;
mod settings;
mod slash;
mod store;
mod testdiff;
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
    pub mod slash {
        pub use crate::slash::*;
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
