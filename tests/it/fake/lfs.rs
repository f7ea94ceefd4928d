//! Downloads from Git LFS. The site says where an object is, and the storage has it.

use std::{fs, path::PathBuf};

use axum::{
    body::Bytes,
    extract::{Path, State},
};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{
    Repo,
    exchange::{Reply, sha256},
    smart_http::admit,
    world::{Shared, Site},
};

fn path_of(site: &Site, repo: u64, object: &str) -> PathBuf {
    site.dir.path().join(format!("lfs-{repo}-{object}"))
}

pub async fn batch(
    State(shared): State<Shared>,
    Path((owner, name)): Path<(String, String)>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let world = shared.lock();
    let name = format!("{owner}/{}", name.trim_end_matches(".git"));
    let repo = match admit(&world, &name, &headers, false) {
        Ok(id) => id,
        Err(refusal) => return *refusal,
    };
    let mut request: Value = serde_json::from_slice(&body).unwrap();
    for object in request["objects"].as_array_mut().unwrap() {
        let id = object["oid"].as_str().unwrap();
        let href = format!("{}/lfs/{repo}/{id}", world.site.storage_url);
        object["actions"] = json!({ "download": { "href": href } });
        object["authenticated"] = json!(true);
    }
    Reply::json(200, &json!({ "objects": request["objects"] }))
}

pub async fn download(
    State(shared): State<Shared>,
    Path((repo, id)): Path<(u64, String)>,
) -> Reply {
    match fs::read(path_of(&shared.lock().site, repo, &id)) {
        Ok(body) => Reply { body, ..Reply::empty(200) },
        Err(_) => Reply::empty(404),
    }
}

impl Repo {
    /// Stores an object, and returns the pointer to commit in its place.
    pub fn lfs_pointer(&self, content: &str) -> String {
        let id = sha256(content.as_bytes());
        self.with(|scope| fs::write(path_of(scope.site, self.id, &id), content).unwrap());
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n",
            content.len()
        )
    }
}
