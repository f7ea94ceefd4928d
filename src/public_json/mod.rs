//! The JSON that users read, from `--json`, the dashboard's `?format=json` and exported files.
//!
//! `XJson` states how the domain type `X` is written, through serde's remote derive, so a change
//! to `X` either leaves the JSON as it is or does not compile. No `XJson` is ever built: name it in
//! `#[serde_as(as = "XJson")]` on a field, or wrap a value with [`as_json`]. To rename a Rust field
//! or variant, keep its old name here with `#[serde(rename)]`.
//!
//! `XDocument` is all that a command prints, and `XEntry` is an item in it. The command builds them.
//!
//! The golden files in `tests/fixtures/public_json` pin every name.

mod accounting;
mod bench_history;
mod benchmarks;
mod bisect;
mod commands;
mod diagnostics;
mod gate;
mod outcome;
mod overview;
mod replay;
pub mod results_folder;
mod serialize_as;
mod test_diff;
mod test_history;
mod test_run;
mod verdict;

pub use bench_history::*;
pub use benchmarks::*;
pub use bisect::BisectionJson;
pub use commands::*;
pub use diagnostics::*;
pub use gate::*;
pub use outcome::*;
pub use overview::*;
pub use replay::*;
pub use serialize_as::as_json;
pub use test_diff::*;
pub use test_history::*;
pub use test_run::*;
pub use verdict::*;
