//! From the raw policy to a valid one. Each step records its errors and carries on with a
//! placeholder, so that one pass finds them all; a policy with any error is thrown away.

mod bisect;
mod check;
mod condition;
mod handing_on;
mod inputs;
mod kind;
mod matrix;
mod names;
mod order;
mod patterns;
mod reuse;
mod runner;
mod templates;
mod top_level;
mod triggers;
mod validator;
mod work;

pub use validator::PolicyValidator;
