//! Cutting text to a number of bytes, and GitHub's limits that call for it.

/// GitHub's limit for a comment and for a check run's summary, in bytes.
pub const GITHUB_LIMIT: usize = 65_535;

/// GitHub's limit for the title of a check run or an annotation, in bytes.
pub const TITLE_LIMIT: usize = 255;

/// At most `limit` bytes from the start, with an ellipsis if anything was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))])
}

/// At most `limit` bytes from the end, with an ellipsis if anything was cut.
pub fn clip_start(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub('…'.len_utf8());
    format!("…{}", &text[text.ceil_char_boundary(text.len() - kept)..])
}
