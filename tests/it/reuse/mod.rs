//! Reusing a pass, and giving a job only the files that its fingerprint names.

mod checkouts;
mod doubts;
mod histories;
mod pipelines;
mod replay;
mod stories;
mod trees;
