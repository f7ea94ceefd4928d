//! Someone with a cookie jar, who follows no redirect unless told to.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    fake::{Answer, GitHub, send},
    world::{Server, World},
};

#[derive(Clone)]
pub struct Visitor {
    pub server: String,
    pub cookies: BTreeMap<String, String>,
}

impl Visitor {
    pub fn new(world: &World) -> Self {
        Self::of(&world.server)
    }

    pub fn of(server: &Server) -> Self {
        Self { server: server.url.clone(), cookies: BTreeMap::new() }
    }

    pub async fn signed_in(world: &World, login: &str) -> Self {
        Self::sign_in(&world.github, &world.server, login).await
    }

    pub async fn sign_in(github: &GitHub, server: &Server, login: &str) -> Self {
        let mut visitor = Self::of(server);
        let callback = visitor.authorize(github, Some(login), "/auth/sign-in").await;
        assert_eq!(visitor.get(&callback).await.status, 303);
        visitor
    }

    /// Goes to GitHub and answers its question. Returns the path that GitHub sends it back to.
    pub async fn authorize(&mut self, github: &GitHub, login: Option<&str>, path: &str) -> String {
        github.authorize_as(login);
        let github = &self.get(path).await.headers["location"];
        let back = &send("GET", github, &[], &[]).unwrap().headers["location"];
        back[back.find("/auth/callback").unwrap()..].into()
    }

    pub async fn get(&mut self, path: &str) -> Answer {
        self.send("GET", path, None, String::new()).await
    }

    pub async fn status(&mut self, path: &str) -> u16 {
        self.get(path).await.status
    }

    pub async fn html(&mut self, path: &str) -> String {
        let answer = self.get(path).await;
        assert_eq!(answer.status, 200, "{path}");
        text(&answer)
    }

    pub async fn json(&mut self, path: &str) -> Value {
        self.send("GET", path, Some(("accept", "application/json")), String::new()).await.json()
    }

    pub async fn post(&mut self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let form = ("content-type", "application/x-www-form-urlencoded");
        self.send("POST", path, Some(form), serde_urlencoded::to_string(fields).unwrap()).await
    }

    /// As a form on one of its own pages would.
    pub async fn submit(&mut self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let token = self.csrf_token().await;
        self.post(path, &[fields, &[("csrf_token", &token)]].concat()).await
    }

    pub async fn csrf_token(&mut self) -> String {
        let page = self.html("/").await;
        page.split_once(r#"name="csrf_token" value=""#).unwrap().1.split('"').next().unwrap().into()
    }

    async fn send(
        &mut self,
        method: &'static str,
        path: &str,
        header: Option<(&'static str, &str)>,
        body: String,
    ) -> Answer {
        let cookies = self.cookies.iter().map(|(name, value)| format!("{name}={value}; "));
        let mut headers = vec![("cookie", cookies.collect())];
        headers.extend(header.map(|(name, value)| (name, value.to_owned())));
        let url = format!("{}{path}", self.server);
        let exchange = move || send(method, &url, &headers, body.as_bytes()).unwrap();
        let answer = tokio::task::spawn_blocking(exchange).await.unwrap();
        for cookie in answer.headers.get("set-cookie").into_iter().flat_map(|all| all.lines()) {
            match cookie.split(';').next().unwrap().split_once('=').unwrap() {
                (name, "") => self.cookies.remove(name),
                (name, value) => self.cookies.insert(name.into(), value.into()),
            };
        }
        answer
    }
}

pub fn text(answer: &Answer) -> String {
    crate::support::text(&answer.body)
}

/// One field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}
