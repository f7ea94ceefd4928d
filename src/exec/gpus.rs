//! The models of a machine's GPUs, which tell it from others with the same CPU.

use std::{fs, path::Path, process::Command, sync::mpsc, thread, time::Duration};

use itertools::Itertools;

/// A driver in a bad state can keep `nvidia-smi` from ever answering.
const PATIENCE: Duration = Duration::from_secs(30);
/// The AMD driver lists a node for each CPU and each GPU here.
const AMD_NODES: &str = "/sys/class/kfd/kfd/topology/nodes";

/// `2x NVIDIA H100 80GB HBM3`, or nothing.
pub fn describe() -> String {
    let models = nvidia_models().into_iter().chain(amd_models(Path::new(AMD_NODES)));
    models.sorted().dedup_with_count().map(|(count, model)| format!("{count}x {model}")).join(", ")
}

fn nvidia_models() -> Vec<String> {
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || {
        let query = ["--query-gpu=name", "--format=csv,noheader"];
        answer.send(Command::new("nvidia-smi").args(query).output()).ok();
    });
    match answered.recv_timeout(PATIENCE) {
        Ok(Ok(output)) if output.status.success() => {
            let listed = String::from_utf8_lossy(&output.stdout);
            listed.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
        }
        // The tool is missing, or is in an image that runs on a machine with no such GPU.
        Ok(_) => Vec::new(),
        Err(_) => vec!["NVIDIA GPU that does not answer".into()],
    }
}

/// `AMD gfx942 74a1`: the architecture, and the PCI id that tells its products apart.
pub fn amd_models(nodes: &Path) -> Vec<String> {
    let model = |node: fs::DirEntry| {
        let properties = fs::read_to_string(node.path().join("properties")).ok()?;
        let number = |key: &str| {
            let mut entries = properties.lines().filter_map(|line| line.split_once(' '));
            entries.find(|(name, _)| *name == key)?.1.parse::<u32>().ok()
        };
        if number("simd_count")? == 0 {
            return None;
        }
        let version = number("gfx_target_version").unwrap_or(0);
        let device = number("device_id")?;
        Some(format!(
            "AMD gfx{}{:x}{:x} {device:04x}",
            version / 10_000,
            version / 100 % 100,
            version % 100
        ))
    };
    fs::read_dir(nodes).into_iter().flatten().flatten().filter_map(model).collect()
}
