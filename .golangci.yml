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
      # Each layer is denied the whole module, then allowed what lies below it. Tests are free.
      rules:
        handlers:
          list-mode: lax
          files:
            - "${base-path}/internal/handlers/**"
            - "!$test"
          allow:
            - github.com/millrace/millrace$
            - github.com/millrace/millrace/internal/handlers
          deny:
            - pkg: github.com/millrace/millrace
              desc: handlers use only the public API, as a stranger would
        root:
          list-mode: lax
          files:
            - "${base-path}/*.go"
            - "!$test"
          allow:
            - github.com/millrace/millrace/internal/admin
            - github.com/millrace/millrace/internal/forwarder
            - github.com/millrace/millrace/internal/messaging
            - github.com/millrace/millrace/internal/requests
            - github.com/millrace/millrace/internal/runs
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - pkg: github.com/millrace/millrace
              desc: importing the root must link neither the embedded broker, the mortgage code nor test helpers
        admin:
          list-mode: lax
          files:
            - "${base-path}/internal/admin/**"
            - "!$test"
          allow:
            - github.com/millrace/millrace/internal/admin
            - github.com/millrace/millrace/internal/forwarder
            - github.com/millrace/millrace/internal/messaging
            - github.com/millrace/millrace/internal/requests
            - github.com/millrace/millrace/internal/runs
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - pkg: github.com/millrace/millrace
              desc: admin imports only the layers below it
        engines:
          list-mode: lax
          files:
            - "${base-path}/internal/forwarder/**"
            - "${base-path}/internal/messaging/**"
            - "${base-path}/internal/requests/**"
            - "${base-path}/internal/runs/**"
            - "!$test"
          allow:
            - github.com/millrace/millrace/internal/forwarder
            - github.com/millrace/millrace/internal/messaging
            - github.com/millrace/millrace/internal/requests
            - github.com/millrace/millrace/internal/runs
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - pkg: github.com/millrace/millrace
              desc: the engines import only each other, the store and the leaves
        store:
          list-mode: lax
          files:
            - "${base-path}/internal/store/**"
            - "!$test"
          allow:
            - github.com/millrace/millrace/internal/store
            - github.com/millrace/millrace/internal/config
            - github.com/millrace/millrace/internal/telemetry
            - github.com/millrace/millrace/internal/wait
          deny:
            - pkg: github.com/millrace/millrace
              desc: the store imports only the leaves
        leaves:
          list-mode: lax
          files:
            - "${base-path}/internal/broker/**"
            - "${base-path}/internal/config/**"
            - "${base-path}/internal/testkit/netfault/**"
            - "${base-path}/internal/testkit/proctest/**"
            - "${base-path}/internal/telemetry/**"
            - "${base-path}/internal/wait/**"
            - "!$test"
          deny:
            - pkg: github.com/millrace/millrace
              desc: a leaf imports nothing else of Millrace
        embedded-broker:
          list-mode: lax
          files:
            - "${base-path}/*.go"
            - "${base-path}/internal/admin/**"
            - "${base-path}/internal/config/**"
            - "${base-path}/internal/forwarder/**"
            - "${base-path}/internal/handlers/**"
            - "${base-path}/internal/messaging/**"
            - "${base-path}/internal/requests/**"
            - "${base-path}/internal/runs/**"
            - "${base-path}/internal/store/**"
            - "${base-path}/internal/telemetry/**"
            - "${base-path}/internal/wait/**"
            - "!$test"
          deny:
            - pkg: github.com/twmb/franz-go
              desc: the library must not link the embedded broker; its Kafka client is sarama
  exclusions:
    rules:
      # A deferred clean-up has nobody to tell.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback)\(\)'
      - linters: [noctx]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
