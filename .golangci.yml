version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - gomoddirectives
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error]
    depguard:
      # Imports point one way: cmd, handlers, the root, admin, the engines, the store, the leaves.
      # Every rule that matches a file applies to it. Packages match by prefix. Tests are free.
      rules:
        product:
          files: [&product "${base-path}/{cmd,internal,millrace*}/**", &root "${base-path}/*.go", &no-kit "!**/internal/testkit/**", "!$test"]
          deny:
            - {pkg: github.com/millrace/millrace/internal/testkit, desc: the test kit is for tests}
        sarama:
          files: [*product, *root, *no-kit, "!$test", "!**/internal/messaging/kafka/**"]
          deny:
            - {pkg: github.com/IBM/sarama, desc: only internal/messaging/kafka knows sarama}
        pgx:
          files: [*product, *root, *no-kit, "!$test", "!**/millracepgx/**"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: only millracepgx knows pgx}
            - {pkg: github.com/millrace/millrace/millracepgx, desc: only millracepgx knows pgx}
        pq:
          files: [*product, *root, *no-kit, "!$test", "!**/internal/store/pqconn/**"]
          deny:
            - {pkg: github.com/lib/pq, desc: only internal/store/pqconn knows lib/pq}
        handlers:
          list-mode: lax
          files: ["${base-path}/internal/handlers/**", "!$test"]
          allow: [github.com/millrace/millrace$, github.com/millrace/millrace/internal/handlers]
          deny:
            - {pkg: github.com/millrace/millrace, desc: "handlers use only the public API, as a stranger would"}
            - &broker {pkg: github.com/twmb/franz-go, desc: only the embedded broker uses franz-go}
        library:
          list-mode: lax
          files: [*root, "${base-path}/internal/**", "!**/internal/{broker,handlers,testkit}/**", "!$test"]
          allow:
            - github.com/millrace/millrace/internal/adapter
            - github.com/millrace/millrace/internal/admin
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/forwarder
            - github.com/millrace/millrace/internal/hunt
            - github.com/millrace/millrace/internal/messaging
            - github.com/millrace/millrace/internal/order
            - github.com/millrace/millrace/internal/requests
            - github.com/millrace/millrace/internal/runs
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - {pkg: github.com/millrace/millrace, desc: "the library imports neither the root, the embedded broker nor the mortgage code"}
            - *broker
        engines:
          files: ["${base-path}/internal/{forwarder,messaging,requests,runs}/**", "!$test"]
          deny:
            - {pkg: github.com/millrace/millrace/internal/admin, desc: admin lies above the engines}
        messaging:
          files: ["${base-path}/internal/messaging/**", "!$test"]
          deny:
            - {pkg: github.com/millrace/millrace/internal/messaging/, desc: "inbox and kafka import messaging, and never each other"}
        store:
          list-mode: lax
          files: ["${base-path}/internal/store/**", "!$test"]
          allow:
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/order
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - {pkg: github.com/millrace/millrace, desc: the store imports only the leaves}
        leaves:
          list-mode: lax
          files: ["${base-path}/internal/{broker,config,order,telemetry,wait,testkit/netfault,testkit/proctest}/**", "!$test"]
          allow: [github.com/millrace/millrace/internal/wait]
          deny:
            - {pkg: github.com/millrace/millrace, desc: a leaf imports nothing of Millrace but wait}
  exclusions:
    rules:
      # A deferred clean-up has nobody to tell.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback)\(\)'
      - linters: [noctx]
        path: _test\.go$|testkit/(admin)?rig/
      # The rigs are test code, and export their names only to share them between packages.
      - linters: [revive]
        path: testkit/(admin)?rig/
        text: "^exported: "

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
