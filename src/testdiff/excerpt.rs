//! The part of a failure's output that is worth showing.

const OMISSION: &str = "[…]\n";

/// About `limit` bytes: the first error and the end. FileCheck's message is in the middle, between
/// the commands and a dump of its input, so neither end alone would do.
pub fn excerpt(output: &str, limit: usize) -> String {
    let output = output.trim_start_matches(['\r', '\n']).trim_end();
    if output.len() <= limit {
        return output.into();
    }
    let error = output.find("error:").unwrap_or(0);
    let line = output[..error].rfind('\n').map_or(0, |end| end + 1);
    let from = output.ceil_char_boundary(line.max(error.saturating_sub(limit / 4)));
    if output.len() - from <= limit {
        return format!("{OMISSION}{}", last_lines(output, limit, from));
    }
    let lead = if from > 0 { OMISSION } else { "" };
    let start = first_lines(&output[from..], limit / 2);
    format!("{lead}{start}\n{OMISSION}{}", last_lines(output, limit / 2, output.len()))
}

/// Keeps whole lines, unless the first is too long.
fn first_lines(text: &str, limit: usize) -> &str {
    let text = &text[..text.floor_char_boundary(limit)];
    text.rsplit_once('\n').map_or(text, |(lines, _)| lines)
}

/// Keeps whole lines, unless that would lose what follows `keep_from`, or everything.
fn last_lines(text: &str, limit: usize, keep_from: usize) -> &str {
    let from = text.ceil_char_boundary(text.len() - limit);
    let whole = text[from..].find('\n').map(|end| from + end + 1);
    &text[whole.filter(|&start| start <= keep_from).unwrap_or(from)..]
}
