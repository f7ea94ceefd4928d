//! Recording what a build stores in the story.

use std::{collections::BTreeMap, fmt::Write as _, fs, path::Path};

use regex::Regex;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection as _, Row as _, SqliteConnection};

use super::{HOME, stage::Stage, story};
use crate::{
    dashboard::visitor::{Visitor, column},
    fake::{CLIENT_ID, CLIENT_SECRET},
    world::Server,
};

pub async fn record(folder: &Path) {
    let mut stage = Stage::new(Default::default());
    let slack = story::slack().await;
    let settings = [
        ("client_id", CLIENT_ID),
        ("client_secret", CLIENT_SECRET),
        ("slack_webhook_url", &slack),
        ("results_repositories", "acme/compiler:nightly=acme/results"),
    ];
    stage.server = Some(Server::start(&stage.github, &settings).await);
    story::play(&stage).await;

    let server = stage.server.as_ref().unwrap();
    let turns: Vec<_> = stage.turns.take().iter().map(to_line).collect();
    let pages: Vec<_> = pages(server).await.iter().map(to_line).collect();
    let own_address = Regex::new(r"127\.0\.0\.1:\d+").unwrap();
    for (name, text) in [
        ("database.sql", dump(&server.database().url).await),
        ("writes.jsonl", turns.concat()),
        ("pages.jsonl", pages.concat()),
    ] {
        let text = own_address.replace_all(&text, "host.example");
        fs::write(folder.join(name), text.as_bytes()).unwrap();
    }
}

fn to_line(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap() + "\n"
}

/// The JSON of every page that shows something stored, by its path.
async fn pages(server: &Server) -> BTreeMap<String, Value> {
    let mut visitor = Visitor::of(server);
    let mut paths = vec![format!("{HOME}/tests"), format!("{HOME}/queue")];
    let jobs = visitor.json(&format!("{HOME}/jobs")).await;
    let ids = column(&jobs["jobs"], "id");
    paths.extend(ids.iter().map(|id| format!("{HOME}/jobs/{}", id.as_str().unwrap())));
    let tracks = visitor.json(&format!("{HOME}/tracks")).await;
    for id in column(&tracks["tracks"], "id") {
        let track = format!("{HOME}/tracks/{}", id.as_str().unwrap());
        paths.extend([format!("{track}/series?name=link%7CcompileInner"), track]);
    }
    let mut pages = BTreeMap::new();
    for path in paths {
        let page = visitor.json(&path).await;
        pages.insert(path, page);
    }
    pages
}

/// The rows as statements that both databases take, and the checksums of the migrations.
async fn dump(url: &str) -> String {
    let mut database = SqliteConnection::connect(url).await.unwrap();
    let mut rows = async |query: String| -> Vec<String> {
        let rows = sqlx::query(AssertSqlSafe(query)).fetch_all(&mut database).await.unwrap();
        rows.iter().map(|row| row.get(0)).collect()
    };
    let migrations = "SELECT version || ' ' || lower(hex(checksum)) FROM _sqlx_migrations";
    let mut sql = String::new();
    for migration in rows(migrations.into()).await {
        writeln!(sql, "-- migration {migration}").unwrap();
    }
    let tables = r"SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '\_%'
                   ESCAPE '\' ORDER BY rowid";
    for table in rows(tables.into()).await {
        let columns = rows(format!("SELECT name FROM pragma_table_info('{table}')")).await;
        let quoted: Vec<_> = columns.iter().map(|column| format!("quote({column})")).collect();
        let values = rows(format!("SELECT {} FROM {table}", quoted.join(" || ', ' || "))).await;
        assert!(!values.is_empty(), "the story leaves {table} empty");
        let (columns, values) = (columns.join(", "), values.join("),\n("));
        writeln!(sql, "\nINSERT INTO {table} ({columns}) VALUES\n({values});").unwrap();
    }
    sql
}
