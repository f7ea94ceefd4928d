//! Finding a culprit: the search, the command, and the server.

mod command;
mod killed;
mod search;
mod stories;

/// `unit` fails the tests that have a file in `fail`. `speed` takes as long as the files in `cost`
/// have bytes. A commit with `broken` does not build.
const POLICY: &str = r#"
version: 1
on: { pull_request: {}, push: { branches: [main] } }
runners: { gpu: { labels: [gpu], max-parallel: 1 } }
checks:
  unit:
    paths: ['src/**']
    bisect: true
    runner: gpu
    build: test ! -e src/broken
    run: sh unit.sh
    tests: { reports: [junit.xml] }
  speed:
    on: { schedule: [{ cron: '0 6 * * *' }] }
    required: false
    bisect: true
    runner: gpu
    build: test ! -e src/broken
    run: |
      echo "[{\"name\": \"sort\", \"unit\": \"ms\", \"value\": $((100 + $(cat src/cost/* | wc -c))).01}]" >out.json
    benchmark: { reports: [out.json] }
"#;

const UNIT: &str = r#"status=0
{
  echo '<testsuite>'
  for name in a b; do
    if [ -e src/fail/$name ]; then
      echo "<testcase name=\"$name\"><failure/></testcase>"; status=1
    else
      echo "<testcase name=\"$name\"/>"
    fi
  done
  echo '</testsuite>'
} >junit.xml
exit $status
"#;

const FILES: [(&str, &str); 2] = [("unit.sh", UNIT), ("src/cost/none", "")];

/// As a file in `cost`, it makes `speed` 10% slower.
const TEN_PERCENT: &str = "0123456789";
