//! The rules of trust: whose code may run, and whose results others may rely on.

mod forks;
