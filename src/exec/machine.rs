//! The fingerprint that says which results are comparable.

use std::{env, thread};

use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::gpus;
use crate::model::MachineName;

/// `PROOFGATE_MACHINE`, or the likes of `linux-x86_64-AMD EPYC 7763 64-Core Processor-4cpu`,
/// followed by its GPUs, as in ` + 2x NVIDIA H100 80GB HBM3`.
pub fn this_machine() -> MachineName {
    match env::var("PROOFGATE_MACHINE") {
        Ok(name) if !name.trim().is_empty() => MachineName::new(name.trim()),
        _ => fingerprint(cpu_model(), System::host_name().ok()).with_gpus(&gpus::describe()),
    }
}

/// Without its CPU's model, a machine is known to be like only itself. Any other could lend it a
/// baseline that excuses a failure.
pub fn fingerprint(cpu_model: Option<String>, host_name: Option<String>) -> MachineName {
    let host = || host_name.unwrap_or_else(|| format!("{:016x}", rand::random::<u64>()));
    let kind = cpu_model.unwrap_or_else(|| format!("host {}", host()));
    // What this process may use, which in a container is less than the host has.
    let cpus = thread::available_parallelism().map_or(1, usize::from);
    MachineName::new(format!("{}-{}-{kind}-{cpus}cpu", env::consts::OS, env::consts::ARCH))
}

fn cpu_model() -> Option<String> {
    let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(cpus).ok()?;
    let words: Vec<&str> = system.cpus().first()?.brand().split_whitespace().collect();
    Some(words.join(" ")).filter(|model| !model.is_empty())
}
