//! One blocking HTTP exchange, with loopback only. It follows no redirect.

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpStream},
    time::Duration,
};

use bstr::ByteSlice;
use serde_json::Value;
use url::{Position, Url};

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    /// By lower-case name. A repeated one has a line for each value.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub fn send(
    method: &str,
    url: &str,
    headers: &[(&str, String)],
    body: &[u8],
) -> io::Result<Answer> {
    let url = Url::parse(url).unwrap();
    assert_eq!(url.host_str(), Some("127.0.0.1"), "tests talk to loopback only");
    let (target, host) = (&url[Position::BeforePath..], url.authority());
    // HTTP/1.0 spares us chunked answers: the body ends where the connection does.
    let mut head = format!("{method} {target} HTTP/1.0\r\nhost: {host}\r\n");
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    head += &format!("content-length: {}\r\n\r\n", body.len());

    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, url.port().expect("a port")))?;
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    stream.write_all(&[head.as_bytes(), body].concat())?;
    let mut raw = Vec::new();
    stream.read_to_end(&mut raw)?;
    parse(&raw).ok_or_else(|| io::Error::other("the answer is not HTTP"))
}

fn parse(raw: &[u8]) -> Option<Answer> {
    let (head, body) = raw.split_once_str("\r\n\r\n")?;
    let mut lines = head.to_str().ok()?.lines();
    let status = lines.next()?.split(' ').nth(1)?.parse().ok()?;
    let mut headers = BTreeMap::<_, String>::new();
    for (name, value) in lines.filter_map(|line| line.split_once(": ")) {
        let entry = headers.entry(name.to_lowercase());
        entry.and_modify(|values| *values += &format!("\n{value}")).or_insert(value.into());
    }
    Some(Answer { status, headers, body: body.to_vec() })
}
