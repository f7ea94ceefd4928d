//! Parsers for single values. An error says what to write instead.

use std::{path::PathBuf, time::Duration};

use secrecy::SecretString;
use url::Url;

use crate::model::Branch;

pub fn web_address(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    Url::parse(text).ok().filter(is_plain).ok_or("write an address such as `https://example.com`")
}

pub fn secret_address(text: &str) -> Result<SecretString, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(|url| url.as_str().into()).ok_or("write the whole address, from `https://`")
}

pub fn database_address(text: &str) -> Result<SecretString, &'static str> {
    let is_known = |url: Url| matches!(url.scheme(), "postgres" | "postgresql" | "sqlite");
    let hint = "write `postgres://USER:PASSWORD@HOST/DATABASE`, with the password percent-encoded";
    if Url::parse(text).is_ok_and(is_known) { Ok(text.into()) } else { Err(hint) }
}

pub fn count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("write a whole number from 1")
}

pub fn mebibytes(text: &str) -> Result<u64, &'static str> {
    Ok(u64::from(count(text)?) << 20)
}

pub fn file_text(file: &str) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(file)?).0.into())
}

pub fn folder(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}

pub fn period(text: &str) -> Result<Duration, &'static str> {
    let sensible = Duration::from_millis(100)..=Duration::from_hours(24 * 36_500);
    humantime::parse_duration(text)
        .ok()
        .filter(|period| sensible.contains(period))
        .ok_or("write a time with its unit, such as `60s` or `180d`")
}

pub fn branch(text: &str) -> Result<Branch, &'static str> {
    let is_valid =
        !text.contains('\0') && git2::Reference::is_valid_name(&format!("refs/heads/{text}"));
    if is_valid { Ok(Branch::new(text)) } else { Err("write a branch's name, such as `gh-pages`") }
}
