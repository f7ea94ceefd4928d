version: 1

runners:
  linux: { labels: [ubuntu-latest] }

checks:
  docs:
    paths: ['docs/**']
    runner: linux
    shell: sh
    run: test -s docs/language.md

  lint:
    paths: ['src/**', 'external/**', '!external/tables/**']
    checkout: [src]
    reuse: true
    runner: linux
    shell: sh
    run: awk -f src/calc.awk /dev/null

  tests:
    needs: [lint]
    paths: ['src/**', 'tests/**']
    checkout: [src, tests]
    reuse: true
    runner: linux
    shell: sh
    run: sh tests/run.sh junit.xml
    tests: { reports: [junit.xml] }

  speed:
    needs: [lint]
    paths: ['src/**', 'bench/**']
    checkout: [src, bench]
    runner: linux
    shell: sh
    build: awk -f bench/generate.awk > large.calc
    run: sh bench/run.sh large.calc results.json
    benchmark: { reports: [results.json], threshold: 10%, lower-is-better: ['**'] }
