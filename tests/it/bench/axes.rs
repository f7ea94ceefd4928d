//! States of one benchmark in one line of a report.

use itertools::iproduct;
use proofgate::internals::render;

use super::{nvbench, read, replay, state};

/// The lines of the report on a benchmark of which these states are slower.
fn lines(is_slower: fn(&str, u32) -> bool) -> Vec<String> {
    let side = |is_head: bool| {
        let states =
            iproduct!(["I8", "I32", "pair<int, int>"], [8, 16, 24, 26, 28]).map(|(kind, size)| {
                let change =
                    if is_head && is_slower(kind, size) { f64::from(size) / 200.0 } else { 0.0 };
                state(
                    &format!("Device=0 T={kind} Elements=2^{size}"),
                    1.000_123e-3 * (1.0 + change),
                    Some(0.001),
                )
            });
        read(&nvbench("H200", &states.collect::<Vec<_>>()))
    };
    let report = render::bench::markdown(&replay(side(false), side(true), 3), 60_000);
    let open =
        report.split("<details>").next().unwrap().lines().filter(|line| line.starts_with("| `"));
    let name_and_change = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        format!("{} {}", cells[1], cells[5])
    };
    open.map(name_and_change).collect()
}

#[test]
fn states_with_one_status_are_one_line_that_names_exactly_them() {
    assert_eq!(lines(|_, size| size >= 24), ["`copy Elements≥2^24 (9 states)` +12.0% to +14.0%"]);
    assert_eq!(lines(|_, _| true), ["`copy (15 states)` +4.0% to +14.0%"]);
    assert_eq!(
        lines(|kind, size| kind.starts_with("pair") && size <= 24),
        ["`copy T=pair<int, int> Elements≤2^24 (3 states)` +4.0% to +12.0%"]
    );
    assert_eq!(
        lines(|kind, size| (kind != "I8" && [16, 26].contains(&size)) || (kind, size) == ("I8", 8)),
        [
            "`copy T=I32,pair<int, int> Elements=2^16,2^26 (4 states)` +8.0% to +13.0%",
            "`copy Device=0 T=I8 Elements=2^8` +4.0%"
        ]
    );
}
