//! The one integration-test binary: tables on the pure core, and stories against a fake GitHub.

mod bench;
mod exec;
mod fake;
mod fake_fidelity;
mod gate;
mod layers;
mod markdown;
mod plan;
mod policy;
mod setup;
mod slash;
mod stories;
mod support;
mod testdiff;
mod world;
