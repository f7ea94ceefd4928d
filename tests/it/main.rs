//! The one integration-test binary: tables on the pure core, and stories against a fake GitHub.

mod bench;
mod cases;
mod dashboard;
mod exec;
mod fake;
mod fake_fidelity;
mod faults;
mod gate;
mod history;
mod job;
mod layers;
mod markdown;
mod network;
mod plan;
mod policy;
mod public_json;
mod settings;
mod setup;
mod simulation;
mod slash;
mod store;
mod stories;
mod support;
mod testdiff;
mod upgrade;
mod world;
