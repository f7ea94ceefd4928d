# Slang: a nightly sweep of compile times. Each run is a point in the history, which takes the
# place of a results repository and its token. A scheduled or manual run is never cancelled.
version: 1

runners:
  quiet: { group: nvrgfx, labels: [Windows, X64, nvrgfx-perf], max-parallel: 1, queue-timeout: 24h }

checks:
  compile-perf:
    name: Compile times
    on:
      schedule: [{ cron: '0 6 * * *' }]
      manual:
    required: false
    runner: quiet
    inputs:
      samples: { description: Timed runs of each workload, default: 5, pattern: '[1-9][0-9]?' }
      only: { description: 'Workloads, with commas between them; all if empty', pattern: '[\w,-]*' }
    workflow:
      file: compile-perf.yml
      inputs:
        id: ${{ id }}
        head: ${{ head.sha }}
        corpus: &corpus 446562493bed1b175e7cf105425ca3596764652f
        samples: ${{ inputs.samples }}
        only: ${{ inputs.only }}
    benchmark:
      reports: ['**/results.json']
      threshold: 5%
      min-delta: 2ms
      series: *corpus # a new corpus starts a new baseline
