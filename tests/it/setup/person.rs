//! Someone at a browser, who knows fields by name and buttons by their words.

use std::collections::BTreeMap;

use regex::Regex;
use url::Url;

use crate::{
    fake::{Answer, send},
    support::browser::Browser,
};

pub trait Person {
    fn open(&mut self, url: &str);
    fn fill(&mut self, field: &str, text: &str);
    fn press(&mut self, words: &str);
    fn sees(&self) -> String;
}

impl Person for Browser {
    fn open(&mut self, url: &str) {
        Browser::open(self, url);
    }

    fn fill(&mut self, field: &str, text: &str) {
        self.type_in(&format!("[name={field}]"), text);
    }

    fn press(&mut self, words: &str) {
        assert_eq!(self.texts("button, .button"), [words]);
        self.follow("button, .button");
    }

    fn sees(&self) -> String {
        self.text("body")
    }
}

/// As much of a browser as one form or one link on each page takes.
pub struct PlainHttp {
    pub url: Url,
    pub page: Answer,
    typed: BTreeMap<String, String>,
}

impl PlainHttp {
    pub fn at(url: &str) -> Self {
        Self::load("GET", url.parse().unwrap(), &[], "")
    }

    fn load(method: &str, url: Url, headers: &[(&str, String)], body: &str) -> Self {
        let page = send(method, url.as_str(), headers, body.as_bytes()).unwrap();
        match page.headers.get("location") {
            Some(next) => Self::at(url.join(next).unwrap().as_str()),
            None => Self { url, page, typed: BTreeMap::new() },
        }
    }

    fn find(&self, pattern: &str) -> Vec<Vec<String>> {
        let html = String::from_utf8_lossy(&self.page.body);
        let groups = |found: regex::Captures| {
            found.iter().skip(1).map(|group| unescape(group.unwrap().as_str())).collect()
        };
        Regex::new(pattern).unwrap().captures_iter(&html).map(groups).collect()
    }

    pub fn action(&self) -> Url {
        self.url.join(&self.find(r#"<form[^>]* action="([^"]*)""#)[0][0]).unwrap()
    }

    pub fn fields(&self) -> BTreeMap<String, String> {
        let fields = self.find(r#"<input[^>]* name="([^"]*)"[^>]* value="([^"]*)""#);
        fields.into_iter().map(|field| (field[0].clone(), field[1].clone())).collect()
    }
}

impl Person for PlainHttp {
    fn open(&mut self, url: &str) {
        *self = Self::at(url);
    }

    fn fill(&mut self, field: &str, text: &str) {
        assert!(self.fields().contains_key(field), "no field {field} in {}", self.sees());
        self.typed.insert(field.into(), text.into());
    }

    fn press(&mut self, words: &str) {
        if let Some(link) = self.find(&format!(r#"href="([^"]*)">{words}</a>"#)).first() {
            return self.open(self.url.join(&link[0]).unwrap().as_str());
        }
        assert_eq!(self.find("<button[^>]*>([^<]*)<"), [[words]], "{}", self.sees());
        let mut fields = self.fields();
        fields.append(&mut self.typed);
        let headers = [
            ("content-type", "application/x-www-form-urlencoded".into()),
            ("origin", self.url.origin().ascii_serialization()),
        ];
        let body = serde_urlencoded::to_string(fields).unwrap();
        *self = Self::load("POST", self.action(), &headers, &body);
    }

    fn sees(&self) -> String {
        let html = String::from_utf8_lossy(&self.page.body);
        unescape(&Regex::new("<[^>]*>").unwrap().replace_all(&html, ""))
    }
}

fn unescape(html: &str) -> String {
    quick_xml::escape::unescape(html).unwrap().into()
}
