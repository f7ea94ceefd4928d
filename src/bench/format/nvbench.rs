//! NVBench's `--json` and `--jsonbin`: a series for each state of each benchmark.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    BenchFile, json,
    json::{LenientNumber, NamedJsonRow, RawJsonDocument},
};
use crate::bench::{
    BenchReport, GpuClock, Measurement, RoundError, SampleNoise, report::bounded, stats,
};

/// NVBench itself estimates no noise from fewer samples.
const MIN_SAMPLES: usize = 5;

/// Of the device's default clock.
const THROTTLED_BELOW: f64 = 0.9;

/// Tags of times, with our names for them. A state's first is judged, and its others are details.
const TIMES: [(&str, &str); 3] =
    [("nv/cold/time/gpu", "gpu"), ("nv/cpu_only/time/cpu", "cpu"), ("nv/batch/time/gpu", "batch")];

#[derive(Deserialize)]
struct Device {
    id: i64,
    name: String,
}

#[derive(Deserialize)]
struct Benchmark<'a> {
    name: String,
    #[serde(borrow)]
    states: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct State<'a> {
    device: Option<i64>,
    #[serde(borrow)]
    summaries: Option<Vec<Summary<'a>>>,
    #[serde(default)]
    is_skipped: bool,
    skip_reason: Option<String>,
}

#[derive(Deserialize)]
struct Summary<'a> {
    tag: String,
    #[serde(borrow)]
    data: Option<Vec<Datum<'a>>>,
}

#[derive(Deserialize)]
struct Datum<'a> {
    name: String,
    #[serde(borrow)]
    value: &'a RawValue,
}

pub fn read(document: &RawJsonDocument, file: &BenchFile) -> Result<BenchReport, RoundError> {
    let devices: Option<Vec<Device>> = document.field("devices", file)?;
    let devices: HashMap<i64, String> =
        devices.iter().flatten().map(|device| (device.id, bounded(&device.name))).collect();
    let mut report = BenchReport::default();
    for benchmark in document.field::<Vec<Benchmark>>("benchmarks", file)? {
        let prefix = bounded(&benchmark.name);
        for (index, raw) in benchmark.states.into_iter().flatten().enumerate() {
            let name = json::parse::<NamedJsonRow>(raw)
                .map_or_else(|_| format!("state {index}"), Into::into);
            let name = format!("{prefix} {name}");
            match json::parse::<State>(raw) {
                Ok(state) => {
                    let device = state.device.and_then(|id| devices.get(&id));
                    state.add_to(&mut report, name.trim_end(), device, file)?;
                }
                Err(cause) => report.unreadable(name.trim_end(), &cause),
            }
        }
    }
    Ok(report)
}

impl State<'_> {
    fn add_to(
        &self,
        report: &mut BenchReport,
        name: &str,
        device: Option<&String>,
        file: &BenchFile,
    ) -> Result<(), RoundError> {
        if self.is_skipped {
            // NVBench reports a state that threw as skipped.
            let reason = self.skip_reason.as_deref().unwrap_or_default();
            if reason.starts_with("Unexpected error") {
                report.failed(name, reason);
            } else {
                report.skipped(name, reason);
            }
            return Ok(());
        }
        let setup = device.cloned();
        let mut times = TIMES.iter().filter_map(|&(tag, measure)| {
            Some((self.number(&format!("{tag}/mean"))?, tag, measure))
        });
        let Some((mean, tag, _)) = times.next() else {
            report.unreadable(name, "the state has no mean time");
            return Ok(());
        };
        let noise = self.noise(tag, file)?;
        report.push(Measurement {
            noise,
            clock: if tag == TIMES[0].0 { self.clock() } else { None },
            setup: setup.clone(),
            ..Measurement::new(name, mean, "s")
        });
        for (mean, _, measure) in times {
            let detail = Measurement::new(format!("{name}|{measure}"), mean, "s");
            report.push(Measurement { judged: false, setup: setup.clone(), ..detail });
        }
        Ok(())
    }

    /// Older versions state none.
    fn clock(&self) -> Option<GpuClock> {
        let hertz = self.number("nv/cold/sm_clock_rate/mean")?;
        // A fraction, whatever its name says.
        let scaling = self.number("nv/cold/sm_clock_rate/scaling/percent");
        let is_throttled = scaling.is_some_and(|scaling| scaling < THROTTLED_BELOW);
        (1.0..1e12).contains(&hertz).then_some(GpuClock { hertz, is_throttled })
    }

    fn noise(&self, tag: &str, file: &BenchFile) -> Result<SampleNoise, RoundError> {
        let stated = self.number(&format!("{tag}/stdev/relative")).filter(|n| n.is_finite());
        let relative = match stated {
            Some(stated) => stated,
            None => relative_deviation(&self.samples(file)?),
        };
        Ok(if relative.is_finite() {
            SampleNoise::Relative(relative.abs())
        } else {
            SampleNoise::TooFewSamples
        })
    }

    /// The times of `--jsonbin`. Of the path in the file only `FILE.json-bin/N.bin` is used, and
    /// it is looked for beside the JSON, so it can lead nowhere else.
    fn samples(&self, file: &BenchFile) -> Result<Vec<f64>, RoundError> {
        let path = self.datum("nv/json/bin:nv/cold/sample_times", "filename");
        let path: String = path.and_then(|path| json::parse(path).ok()).unwrap_or_default();
        let bytes = match path.rsplit(['/', '\\']).take(2).collect::<Vec<_>>()[..] {
            [name, folder] if folder.ends_with("-bin") => {
                file.beside(&format!("{folder}/{name}"))?.unwrap_or_default()
            }
            _ => Vec::new(),
        };
        Ok(bytes.as_chunks().0.iter().map(|&time| f32::from_le_bytes(time).into()).collect())
    }

    fn number(&self, tag: &str) -> Option<f64> {
        self.datum(tag, "value").map(|raw| LenientNumber::from(raw).0)
    }

    fn datum(&self, tag: &str, name: &str) -> Option<&RawValue> {
        let summary = self.summaries.iter().flatten().find(|summary| summary.tag == tag)?;
        summary.data.iter().flatten().find(|datum| datum.name == name).map(|datum| datum.value)
    }
}

fn relative_deviation(samples: &[f64]) -> f64 {
    if samples.len() < MIN_SAMPLES {
        return f64::NAN;
    }
    stats::variance(samples.iter().copied()).sqrt() / stats::mean(samples.iter().copied())
}
