//! Keeping credentials out of what a job saves. Actions masks them in its own log, not in artifacts.

use std::{
    borrow::Cow,
    cmp::Reverse,
    env, fs,
    io::{self, Read as _, Write as _},
    path::Path,
    sync::LazyLock,
};

use aho_corasick::AhoCorasick;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use bstr::ByteSlice as _;
use flate2::{Compression, bufread, write};
use indexmap::IndexSet;
use regex::bytes::{Captures, Regex};

use super::secret_spellings::spellings;
use crate::{model::MAX_REPORT_BYTES, testdiff::GZIP_MAGIC};

const ADD_MASK: &str = "::add-mask::";

/// The limit on secrets. Each new one has the whole list compiled again.
const MAX_VALUES: usize = 2_000;
const MAX_VALUE_BYTES: usize = 16 << 10;

/// A variable whose name has one of these as a word, or as the end of one, holds a secret.
const SECRET_WORDS: [&str; 10] = [
    "SSHPASS",
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
];
/// So does a variable whose name ends in one of these words.
const SECRET_LAST_WORDS: [&str; 8] = ["KEY", "PAT", "PASS", "PWD", "AUTH", "WEBHOOK", "DSN", "JWT"];
/// A name that ends in one of these words only says where a secret is.
const POINTER_WORDS: [&str; 5] = ["FILE", "PATH", "DIR", "SOCK", "NAME"];

/// A value within this text is no secret, and masking it would change what a report says.
const REPORT_WORDS: &str = "true false null none testsuites testcase classname failures errors skipped \
    flakyfailure message status passed failed notrun disabled completed unresolved unsupported \
    flakypass xfail xpass timeout testing tests output elapsed results benchmarks value unit";

#[derive(Debug, Default)]
pub struct SecretMasker {
    /// The secrets, in the order in which they became known.
    values: IndexSet<String>,
    /// For each of the finder's patterns, the index of its value.
    owners: Vec<usize>,
    /// `None` until there is a value.
    finder: Option<AhoCorasick>,
}

impl SecretMasker {
    /// Masks the secrets in our own environment and in the job's.
    pub fn of_environment<'a>(
        more: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> io::Result<Self> {
        let own = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let more = more.into_iter().map(|(name, value)| (name.clone(), value.clone()));
        let mut values = Vec::new();
        for (name, value) in own.chain(more) {
            values.extend(credentials_in_addresses(&value));
            if names_a_secret(&name) {
                values.extend(value.lines().map(String::from));
            }
        }
        // The order of variables differs from job to job, and a mask's number must not.
        values.sort();
        let mut secrets = Self::default();
        secrets.add(values)?;
        Ok(secrets)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Takes the values that these whole lines ask to have masked, or trace as a secret variable's.
    pub fn learn_from(&mut self, lines: &[u8]) -> io::Result<()> {
        let mut values = Vec::new();
        for start in lines.find_iter(ADD_MASK) {
            let asked =
                lines[start + ADD_MASK.len()..].lines().next().unwrap_or_default().to_str_lossy();
            // A shell's trace shows the command before its output, and may put it in quotes.
            values.push(asked.trim_end_matches(['\'', '"']).into());
            let unescaped = asked.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%");
            values.extend(unescaped.lines().map(String::from));
        }
        static TRACED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\++ (?:export |local )?'?(\w+)='?(.*?)'?\r?$")
                .expect("a valid expression")
        });
        for (_, [name, value]) in TRACED.captures_iter(lines).map(|found| found.extract()) {
            if names_a_secret(&name.to_str_lossy()) {
                values.push(value.to_str_lossy().replace(r"'\''", "'"));
            }
        }
        self.add(values)
    }

    fn add(&mut self, values: Vec<String>) -> io::Result<()> {
        let known = self.values.len();
        let values = values.iter().map(|value| value.trim()).filter(|value| can_be_masked(value));
        self.values
            .extend(values.map(|value| value[..value.floor_char_boundary(MAX_VALUE_BYTES)].into()));
        if self.values.len() > MAX_VALUES {
            return Err(io::Error::other(format!(
                "there are more than {MAX_VALUES} values to mask"
            )));
        }
        if self.values.len() > known {
            let numbered = self.values.iter().enumerate();
            let (owners, all): (Vec<_>, Vec<_>) = numbered
                .flat_map(|(index, value)| std::iter::repeat(index).zip(spellings(value)))
                .unzip();
            self.owners = owners;
            self.finder = Some(AhoCorasick::new(all).map_err(io::Error::other)?);
        }
        Ok(())
    }

    /// Each value has a mask of its own. Two tests whose names differ only in a secret stay two tests.
    pub fn mask<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let Some(finder) = &self.finder else { return text.into() };
        let mut found: Vec<_> = finder.find_overlapping_iter(text).collect();
        if found.is_empty() {
            return text.into();
        }
        // Secrets may overlap, and no part of either must be left.
        found.sort_by_key(|it| (it.start(), Reverse(it.end())));
        let mut masked = Vec::with_capacity(text.len());
        let mut copied_to = 0;
        for secret in found {
            let range = secret.range();
            if range.start >= copied_to {
                masked.extend(&text[copied_to..range.start]);
                let mask = format!("***{}***", self.owners[secret.pattern().as_usize()] + 1);
                if text[range.clone()].contains(&0) {
                    masked.extend(mask.encode_utf16().flat_map(u16::to_le_bytes));
                } else {
                    masked.extend(mask.bytes());
                }
            }
            copied_to = copied_to.max(range.end);
        }
        masked.extend(&text[copied_to..]);
        masked.into()
    }

    /// `from` and `to` may be one file.
    pub fn copy_masked(&self, from: &Path, to: &Path) -> io::Result<()> {
        let bytes = fs::read(from)?;
        if !bytes.starts_with(&GZIP_MAGIC) {
            return fs::write(to, self.mask_report(&bytes));
        }
        let mut plain = Vec::new();
        let unpacked = bufread::MultiGzDecoder::new(&bytes[..])
            .take(MAX_REPORT_BYTES + 1)
            .read_to_end(&mut plain);
        if !unpacked.is_ok_and(|size| size as u64 <= MAX_REPORT_BYTES) {
            // What cannot be masked is not saved. The judge finds the rest to be corrupt, and says so.
            return fs::write(to, GZIP_MAGIC);
        }
        let mut packer = write::GzEncoder::new(fs::File::create(to)?, Compression::fast());
        packer.write_all(&self.mask_report(&plain))?;
        packer.finish().map(drop)
    }

    /// CTest packs a test's output into its XML.
    fn mask_report(&self, text: &[u8]) -> Vec<u8> {
        static PACKED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(compression="gzip"[^>]*>)([A-Za-z0-9+/=\s]+)"#)
                .expect("a valid expression")
        });
        let mut bytes_left = MAX_REPORT_BYTES;
        let repacked = PACKED.replace_all(text, |found: &Captures<'_>| {
            // What cannot be unpacked cannot be shown to hold no secret.
            let output = self.mask_packed(&found[2], &mut bytes_left).unwrap_or_default();
            [&found[1], output.as_bytes()].concat()
        });
        self.mask(&repacked).into_owned()
    }

    fn mask_packed(&self, base64: &[u8], bytes_left: &mut u64) -> Option<String> {
        let packed = BASE64_STANDARD.decode(base64.fields().collect::<Vec<_>>().concat()).ok()?;
        let mut plain = Vec::new();
        bufread::ZlibDecoder::new(&packed[..]).take(*bytes_left).read_to_end(&mut plain).ok()?;
        *bytes_left -= plain.len() as u64;
        let mut packer = write::ZlibEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&self.mask(&plain)).ok()?;
        Some(BASE64_STANDARD.encode(packer.finish().ok()?))
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let last = words[words.len() - 1];
    let has_secret_word =
        words.iter().any(|word| SECRET_WORDS.iter().any(|mark| word.ends_with(mark)));
    // `PWD` alone is the working folder.
    let ends_in_one = words.len() > 1 && SECRET_LAST_WORDS.contains(&last);
    (has_secret_word || ends_in_one || name.ends_with("WEBHOOK_URL"))
        && !POINTER_WORDS.contains(&last)
}

/// A password, or a token in place of the user's name, both as it is written and decoded.
fn credentials_in_addresses(value: &str) -> Vec<String> {
    static CREDENTIAL: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"://(?:[^/:@\s]*:([^/\s]+)|([^/:@\s]{16,}))@")
            .expect("a valid expression")
    });
    let written = CREDENTIAL.captures_iter(value).map(|found| found.extract::<1>().1[0]);
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into();
    written.flat_map(|text| [text.into(), decoded(text)]).collect()
}

/// A short number or a common word would be masked all over a report.
fn can_be_masked(value: &str) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let shortest = if is_number { 8 } else { 4 };
    value.len() >= shortest && !REPORT_WORDS.contains(&value.to_ascii_lowercase())
}
