# Run these with ./task. Arguments go after --, as in ./task test -- -run Inbox -v
version: "3"

silent: true
set: [errexit, pipefail]

vars:
  # go test starts packages in the order given. The longest go first, here and below, so that none is left to run alone.
  LONGEST: ./test/inbox ./test/forward ./test/compat ./test/restore ./test/interop ./test/order ./cmd/service ./test/router ./test/runs
  # The packages with concurrent code, which test:race covers.
  CONCURRENT: >-
    ./test/inbox/... ./test/forward/... ./test/router/... ./test/runs/... ./test/database/... ./test/requests/...
    . ./millracepgx/... ./millracetest/... ./internal/admin/... ./internal/broker/... ./internal/forwarder/... ./internal/hunt/... ./internal/messaging/...
    ./internal/requests/... ./internal/runs/... ./internal/store/... ./internal/wait/...
  # These have dependencies that users must not inherit. Those that need this module reach it through a replace directive.
  OTHER_MODULES: test/browser examples bench/river
  # Most tests wait on servers, so more of them run at once than there are cores.
  # The task lint runs vet, so go test need not.
  GO_TEST: go run ./internal/testkit/testenv go test -count=1 -vet=off -p 3 -parallel 6 -timeout 20m
  # SQLite's translated C is several times slower under the race detector, so it is left out. Its Go driver must stay in:
  # it holds copies of the generic code of sync, which the whole program would then use unseen, with false alarms.
  RACE: -race -gcflags='modernc.org/...=-race=false -d=checkptr=0' -gcflags=modernc.org/sqlite= -gcflags=modernc.org/sqlite/vtab=

tasks:
  default:
    cmd: "{{shellQuote .TASK_EXE}} --list"

  run:
    desc: Run the mortgage system, on SQLite and an embedded broker
    cmd: go run ./cmd/service {{.CLI_ARGS}}

  setup:
    desc: Install the programs that the tests need, if any is missing
    cmd: scripts/need postgres pgbouncer java mvn chromium cc promtool

  test:
    desc: Test every package but chaos (AFTER_RACE=true leaves out those of test:race)
    deps: [setup]
    cmd: |
      packages=$(go list {{.LONGEST}} ./... | grep -Ev '/chaos(/|$)')
      if [ {{shellQuote (toString .AFTER_RACE)}} = true ]; then
        raced=$(go list {{.CONCURRENT}})
        packages=$(echo "$packages" | grep -Fxv "$raced")
      fi
      {{.GO_TEST}} $packages {{.CLI_ARGS}} &
      main=$!
      # The other modules use the time in which this one waits.
      status=0
      for module in {{.OTHER_MODULES}}; do
        go run ./internal/testkit/testenv go test -C "$module" -count=1 -vet=off -p 2 -parallel 3 -timeout 20m ./... {{.CLI_ARGS}} || status=1
      done
      wait "$main" || status=1
      exit "$status"

  test:race:
    desc: Test the packages with concurrent code under the race detector
    deps: [setup]
    cmd: "{{.GO_TEST}} {{.RACE}} {{.CONCURRENT}} {{.CLI_ARGS}}"

  test:compile:
    desc: Fill the build cache for test:race and test, and run nothing
    cmd: |
      go list -export -test {{.RACE}} {{.CONCURRENT}} >/dev/null
      for module in . {{.OTHER_MODULES}}; do
        go list -C "$module" -export -test ./... >/dev/null
      done

  test:pgx:
    desc: Run the database suite on a pgx pool (POOL=20 sets its size, and SUITES=./test/runs the packages)
    deps: [setup]
    vars:
      SUITES: '{{.SUITES | default "./test/inbox ./test/forward ./test/router ./test/runs ./test/database ./test/requests"}}'
    env:
      MILLRACE_TEST_PGX: '{{.POOL | default 4}}'
    cmd: "{{.GO_TEST}} {{.SUITES}} -skip '/(sqlite|apache)|Debezium|ThreeBrokers' {{.CLI_ARGS}}"

  chaos:
    desc: Check the guarantees while processes and servers fail
    deps: [setup]
    cmd: go run ./internal/testkit/testenv go test -count=1 -vet=off -p 1 -parallel 2 -timeout 20m ./chaos/... {{.CLI_ARGS}}

  chaos:soak:
    desc: Inject faults under load for minutes, and write reports to out/chaos (-- -duration 4m -seed 1)
    deps: [setup]
    cmd: go run ./chaos/harness {{.CLI_ARGS}}

  bench:
    desc: Measure Millrace beside stock Watermill and Debezium (-- -h lists the workloads)
    cmds:
      - scripts/need postgres java mvn
      - go run ./bench {{.CLI_ARGS}}

  lint:
    desc: Lint Go, shell and JavaScript
    cmds:
      - task: lint:go
      - task: lint:shell
      - task: lint:js

  lint:go:
    desc: Run golangci-lint and go vet
    cmd: |
      linter=$(scripts/tool golangci-lint)
      "$linter" run ./...
      go vet ./...
      for module in {{.OTHER_MODULES}}; do
        (cd "$module" && "$linter" run --disable gomoddirectives ./... && go vet ./...)
      done

  lint:shell:
    desc: Run shellcheck
    cmds:
      - scripts/need shellcheck
      - git grep --untracked -lzE '^#!/.*[ /](ba)?sh$' -- ':!*.md' ':!*.go' | xargs -0 shellcheck

  lint:js:
    desc: Run eslint
    cmds:
      - scripts/need npx
      - >-
        npx --yes --loglevel error --package eslint@9.39.5 --package @eslint/js@9.39.5 --package globals@17.15.1
        eslint --config scripts/eslint.config.mjs --max-warnings 0 .

  build:
    desc: Build static release archives with checksums into dist/ (all platforms, or as in -- linux/amd64)
    cmd: go run ./scripts/release {{.CLI_ARGS}}
