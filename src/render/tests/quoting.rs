//! Text from outside, shortened and quoted.

use crate::render::{
    ReportContext,
    markdown::{QuoteFn, clip, clip_start},
};

pub const MAX_QUOTE_BYTES: usize = 200;
const MAX_BRANCH_BYTES: usize = 60;

pub fn quoted(text: &str, quote: QuoteFn) -> String {
    quote(&clip(text, MAX_QUOTE_BYTES))
}

pub fn quoted_path(path: &str, quote: QuoteFn) -> String {
    quote(&clip_start(path, MAX_QUOTE_BYTES))
}

pub fn base_name(context: &ReportContext, quote: QuoteFn) -> String {
    let branch = context.target.as_ref().map(|it| quote(&clip(it.as_str(), MAX_BRANCH_BYTES)));
    branch.unwrap_or_else(|| "the base".into())
}
