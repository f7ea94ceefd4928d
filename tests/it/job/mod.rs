//! A job, from facts alone.

mod fingerprint;
mod lifecycle;
mod trust;
