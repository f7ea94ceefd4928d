//! The names of tests and metrics that LLVM's test-suite and LNT share. Neither states units.

use crate::bench::{BetterDirection, Measurement, report::bounded};

const RUN_TIMES: [&str; 2] = ["exec_time", "execution_time"];
const OTHER_TIMES: [&str; 5] = ["compile_time", "link_time", "wall_time", "user_time", "sys_time"];

pub struct LlvmTest {
    pub name: String,
    /// One benchmark of a Google Benchmark program. Its time is in whichever unit the program chose.
    is_microbenchmark: bool,
}

impl LlvmTest {
    /// `program.test:BM_x` becomes `program.test/BM_x`, so that the program's failure covers it.
    pub fn new(name: &str) -> Self {
        Self {
            name: bounded(&name.replacen(".test:", ".test/", 1)),
            is_microbenchmark: name.contains(".test:"),
        }
    }

    /// The series `test|metric`.
    pub fn measurement(&self, metric: &str, samples: &[f64]) -> Measurement {
        let name = format!("{}|{metric}", self.name);
        let measurement = Measurement::of_samples(name, samples, self.unit(metric));
        // A time below zero is a tool's mark for a fault, and no improvement.
        let value = if self.unit(metric) == "s" && measurement.value < 0.0 {
            f64::NAN
        } else {
            measurement.value
        };
        Measurement { value, direction: direction(metric), ..measurement }
    }

    fn unit(&self, metric: &str) -> &'static str {
        if is_in_bytes(metric) {
            "B"
        } else if OTHER_TIMES.contains(&metric)
            || (RUN_TIMES.contains(&metric) && !self.is_microbenchmark)
        {
            "s"
        } else {
            ""
        }
    }
}

/// Whether a key holds a measure, and not an executable's hash or a profile.
pub fn is_measure(metric: &str) -> bool {
    !["hash", "profile"].contains(&metric)
}

/// `size` is that of the executable, and `size..text` that of its section `.text`.
fn is_in_bytes(metric: &str) -> bool {
    ["size", "code_size", "size_bytes"].contains(&metric)
        || metric.starts_with("size.")
        || metric.ends_with("mem_bytes")
        || metric.ends_with("maxrss")
}

fn direction(metric: &str) -> Option<BetterDirection> {
    if metric == "score" {
        Some(BetterDirection::HigherIsBetter)
    } else if is_in_bytes(metric) {
        Some(BetterDirection::LowerIsBetter)
    } else {
        BetterDirection::of_unit(metric)
    }
}
