//! Holds requests against GitHub's own API description. For ignored tests: it reads `../shared`.

use std::sync::LazyLock;

use jsonschema::Validator;
use regex::Regex;
use serde_json::{Value, json};

use super::{GitHub, Request};

static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let text = std::fs::read(crate::support::shared("github/openapi-subset.json")).unwrap();
    let api: Value = serde_json::from_slice(&text).unwrap();
    let mut operations = Vec::new();
    for (template, methods) in api["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            operations.push(Operation::new(&api, method, template, operation));
        }
    }
    // Where several templates fit a path, the one with the most fixed text is meant.
    operations.sort_by_key(|operation| std::cmp::Reverse(operation.fixed_text));
    operations
});

struct Operation {
    method: String,
    path: Regex,
    fixed_text: usize,
    query: Vec<Value>,
    body: Option<Validator>,
    needs_body: bool,
}

impl Operation {
    fn new(api: &Value, method: &str, template: &str, operation: &Value) -> Self {
        let parameters = json_schema(api, &operation["parameters"]);
        let parameters = parameters.as_array().map_or(&[][..], Vec::as_slice);
        let pattern = |segment: &str| {
            let named = |it: &&Value| format!("{{{}}}", it["name"].as_str().unwrap()) == segment;
            match parameters.iter().find(named) {
                Some(parameter) if parameter["x-multi-segment"] == true => ".+".to_owned(),
                Some(parameter) if parameter["schema"]["type"] == "integer" => "[0-9]+".to_owned(),
                Some(_) => "[^/]+".to_owned(),
                None => regex::escape(segment),
            }
        };
        let path: Vec<_> = template.split('/').map(pattern).collect();
        let body = json_schema(api, &operation["requestBody"]);
        let options = jsonschema::draft4::options().should_validate_formats(true);
        Self {
            method: method.to_uppercase(),
            path: Regex::new(&format!("^{}$", path.join("/"))).unwrap(),
            fixed_text: template.split('/').filter(|it| !it.starts_with('{')).map(str::len).sum(),
            query: parameters.iter().filter(|it| it["in"] == "query").cloned().collect(),
            body: (body["content"]["application/json"].get("schema"))
                .map(|schema| options.build(&closed(schema.clone())).unwrap()),
            needs_body: body["required"] == true,
        }
    }

    fn violations(&self, request: &Request) -> Vec<String> {
        let mut found = Vec::new();
        for (name, value) in &request.query {
            match self.query.iter().find(|parameter| parameter["name"] == **name) {
                None => found.push(format!("unknown parameter `{name}`")),
                Some(parameter) if !admits(&parameter["schema"], value) => {
                    found.push(format!("`{name}` cannot be `{value}`"));
                }
                Some(_) => {}
            }
        }
        match (&self.body, &request.body) {
            (_, Value::Null) if self.needs_body => found.push("the body is missing".to_owned()),
            (_, Value::Null) => {}
            (None, body) if *body == json!({}) => {}
            (None, _) => found.push("it takes no body".to_owned()),
            (Some(schema), body) => found.extend(
                schema.iter_errors(body).map(|error| format!("{}: {error}", error.instance_path())),
            ),
        }
        found
    }
}

fn admits(schema: &Value, text: &str) -> bool {
    match schema["type"].as_str() {
        Some("integer") => text.parse::<i64>().is_ok(),
        Some("boolean") => text.parse::<bool>().is_ok(),
        _ => schema["enum"].as_array().is_none_or(|values| values.iter().any(|it| it == text)),
    }
}

/// Turns OpenAPI 3.0 into plain JSON Schema, with the references filled in.
fn json_schema(api: &Value, node: &Value) -> Value {
    if let Some(reference) = node["$ref"].as_str() {
        return json_schema(api, api.pointer(&reference[1..]).unwrap());
    }
    match node {
        Value::Array(items) => items.iter().map(|item| json_schema(api, item)).collect(),
        Value::Object(fields) => {
            let mut fields = fields.clone();
            fields.remove("examples");
            // A discriminator picks one branch, so the branches need not exclude each other.
            if fields.remove("discriminator").is_some()
                && let Some(branches) = fields.remove("oneOf")
            {
                fields.insert("anyOf".to_owned(), branches);
            }
            let schema: Value =
                fields.iter().map(|(key, it)| (key, json_schema(api, it))).collect();
            if node["nullable"] == true {
                json!({ "anyOf": [schema, { "type": "null" }] })
            } else {
                schema
            }
        }
        _ => node.clone(),
    }
}

/// Refuses fields that the description does not name. GitHub would ignore a misspelt one.
fn closed(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = closed(items.take());
    }
    if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        properties.values_mut().for_each(|property| *property = closed(property.take()));
        schema.as_object_mut().unwrap().entry("additionalProperties").or_insert(false.into());
    }
    schema
}

/// A line for each way in which a request departs from the description.
pub fn contract_violations(requests: &[Request]) -> Vec<String> {
    let mut all = Vec::new();
    for request in requests.iter().filter(|request| !request.path.starts_with("/blobs/")) {
        // GitHub's own redirects lead to `/repositories/ID`, which the description leaves out.
        let path = request.path.replacen("/repositories/", "/repos/owner/", 1);
        let fits = |it: &&Operation| it.method == request.method && it.path.is_match(&path);
        let found = match OPERATIONS.iter().find(fits) {
            Some(operation) => operation.violations(request),
            None => vec!["no such operation".to_owned()],
        };
        all.extend(
            found.iter().map(|fault| format!("{} {}: {fault}", request.method, request.path)),
        );
    }
    all
}

impl GitHub {
    #[track_caller]
    pub fn assert_contract(&self) {
        let requests = self.requests();
        assert!(!requests.is_empty(), "nothing was requested");
        let violations = contract_violations(&requests);
        assert!(violations.is_empty(), "{}", violations.join("\n"));
    }
}
