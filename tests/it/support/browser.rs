//! Headless Chromium, driven through `chromedriver` from `PATH`. It can reach only 127.0.0.1.
//!
//! Calls block, so a test that also runs a server needs `flavor = "multi_thread"`. Elements are
//! named by CSS selectors, and are waited for.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";

const PATIENCE: Duration = Duration::from_secs(60);

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,900",
];

pub struct Browser {
    driver: Child,
    port: u16,
    /// `/session/ID`, once there is one.
    session: String,
    profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let mut driver = Command::new("chromedriver");
        let driver = driver.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = driver.spawn().expect("this test needs chromedriver on PATH");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        std::thread::spawn(move || lines.count());
        let (port, profile) = (port.expect("chromedriver names its port"), TempDir::new().unwrap());
        let mut browser = Self { driver, port, session: String::new(), profile };

        let mut args: Vec<String> = FLAGS.iter().map(ToString::to_string).collect();
        args.push(format!("--user-data-dir={}", browser.profile.path().display()));
        args.extend(is_root(browser.profile.path()).then(|| "--no-sandbox".into()));
        let wanted = json!({
            "goog:chromeOptions": { "args": args },
            "goog:loggingPrefs": { "browser": "ALL" },
            "timeouts": { "implicit": PATIENCE.as_millis() as u64 },
        });
        let made = browser.post("/session", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/session/{}", text(&made["sessionId"]));
        browser
    }

    pub fn open(&self, url: &str) {
        assert!(url.starts_with("http://127.0.0.1:"), "tests talk to loopback only");
        self.post("/url", json!({ "url": url }));
    }

    pub fn url(&self) -> String {
        text(&self.get("/url"))
    }

    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    /// Clicks a link or a button, and waits until the page that it leads to has loaded.
    #[track_caller]
    pub fn follow(&self, selector: &str) {
        self.evaluate("window.isLeft = true");
        self.click(selector);
        let has_arrived = script("!window.isLeft && document.readyState == 'complete'").to_string();
        // A script fails when its page goes away under it, which only means "not yet".
        self.wait_until(|_| {
            self.send("POST", "/execute/sync", &has_arrived).is_ok_and(|it| it == true)
        });
    }

    /// Replaces what the field holds.
    pub fn type_in(&self, selector: &str, keys: &str) {
        let field = self.element(selector);
        self.post(&format!("{field}/clear"), json!({}));
        self.post(&format!("{field}/value"), json!({ "text": keys }));
    }

    /// Presses keys wherever the focus is.
    pub fn press(&self, keys: &str) {
        let stroke = |key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        let strokes: Vec<Value> = keys.chars().flat_map(stroke).collect();
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": strokes });
        self.post("/actions", json!({ "actions": [keyboard] }));
    }

    pub fn text(&self, selector: &str) -> String {
        text(&self.get(&format!("{}/text", self.element(selector))))
    }

    /// Of all that match right now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.evaluate(&format!("{all}.map(e => e.innerText.trim())")))
            .unwrap()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", script(expression))
    }

    /// For what a page does some time after a key or a click.
    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < PATIENCE, "in vain, at:\n{}", self.text("body"));
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// The viewport's size, which may be smaller than a window can be.
    pub fn resize(&self, width: u32, height: u32) {
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", size);
    }

    /// `light` or `dark`.
    pub fn prefer_scheme(&self, scheme: &str) {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.devtools("Emulation.setEmulatedMedia", features);
    }

    /// The viewport, as a PNG file.
    pub fn screenshot(&self, file: &Path) {
        let png = BASE64_STANDARD.decode(text(&self.get("/screenshot"))).unwrap();
        std::fs::write(file, png).unwrap();
    }

    /// Those since the last call: scripts that failed, loads that failed, and breaches of the CSP.
    pub fn console_errors(&self) -> Vec<String> {
        let log = self.post("/se/log", json!({ "type": "browser" }));
        let errors = log.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        errors.map(|entry| text(&entry["message"])).collect()
    }

    fn devtools(&self, command: &str, params: Value) {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": params }));
    }

    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        format!("/element/{}", text(&found["element-6066-11e4-a52e-4f735466cecf"]))
    }

    fn get(&self, path: &str) -> Value {
        self.send("GET", path, "").unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, &body.to_string()).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn send(&self, method: &str, path: &str, body: &str) -> anyhow::Result<Value> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(PATIENCE * 3))?;
        let request = format!(
            "{method} {}{path} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nContent-Length: {}\r\n\r\n{body}",
            self.session,
            self.port,
            body.len(),
        );
        stream.write_all(request.as_bytes())?;
        let mut answer = BufReader::new(stream);
        let head = answer.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty());
        let length = head.fold(0, |length, line| match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                value.trim().parse().unwrap()
            }
            _ => length,
        });
        let value = serde_json::from_reader::<_, Value>(answer.take(length))?["value"].take();
        anyhow::ensure!(value["error"].is_null(), "{}", value["message"]);
        Ok(value)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session closes Chromium. A failure here must not hide the test's own.
        drop(self.send("DELETE", "", ""));
        drop(self.driver.kill());
        drop(self.driver.wait());
    }
}

fn script(expression: &str) -> Value {
    json!({ "script": format!("return {expression}"), "args": [] })
}

fn text(value: &Value) -> String {
    value.as_str().expect("a string").into()
}

/// Chromium's sandbox does not start for root. `own` is a file that this process made.
#[cfg(unix)]
fn is_root(own: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}
