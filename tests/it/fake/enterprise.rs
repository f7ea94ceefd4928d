//! Where Enterprise Server 3.19 differs from github.com.

use super::{
    GitHub,
    exchange::{Call, Handled, Reply, refuse, require},
    world::Site,
};

pub struct Enterprise {
    /// What a dispatch with an unknown key is refused with. Users report both 400 and 422.
    refusal: u16,
}

impl Site {
    pub fn with_version(&self, reply: Reply) -> Reply {
        match self.enterprise {
            Some(_) => reply.header("x-github-enterprise-version", "3.19.0"),
            None => reply,
        }
    }

    pub fn admit_dispatch(&self, call: &Call) -> Handled<()> {
        let Some(Enterprise { refusal }) = self.enterprise else { return Ok(()) };
        if call.body.get("return_run_details").is_some() {
            let message = "Invalid request.\n\n\"return_run_details\" is not a permitted key.";
            return refuse(refusal, message);
        }
        let inputs = call.body["inputs"].as_object().map_or(0, |inputs| inputs.len());
        require(inputs <= 10, "No more than 10 properties are allowed")
    }

    pub fn admit_workflow(&self, text: &str) -> Handled<()> {
        let has_cache_mode = text.lines().any(|line| line.trim_start().starts_with("cache-mode:"));
        let is_readable = self.enterprise.is_none() || !has_cache_mode;
        require(is_readable, "Failed to parse workflow: Unexpected value 'cache-mode'")
    }
}

impl GitHub {
    /// Its artifacts also have no digest, and are listed only once their run has ended.
    pub fn become_enterprise_server(&self, refusal: u16) {
        self.shared.lock().site.enterprise = Some(Enterprise { refusal });
    }
}
