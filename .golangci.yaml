version: "2"

linters:
  # errcheck, govet, ineffassign, staticcheck and unused.
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - durationcheck
  - errorlint
  - forbidigo
  - gocritic
  - intrange
  - misspell
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - usestdlibvars
  - usetesting
  settings:
    depguard:
      rules:
        product:
          files: ["**/cmd/**", "**/internal/**", "**/pkg/**", "!$test"]
          deny:
          - pkg: bulkhead.dev/bulkhead/test
            desc: what is for tests stays out of the binaries
        decisions:
          files:
          - "**/internal/{bitset,capacity,disruption,facts,health,joining,placement,policies,scalein,seeds}/**"
          - "!$test"
          deny:
          - pkg: k8s.io/client-go
            desc: decisions are pure, and writes happen at the edge
          - pkg: bulkhead.dev/bulkhead/internal/index
            desc: the index feeds decisions, and not the other way round
          - pkg: bulkhead.dev/bulkhead/internal/apiwriter
            desc: decisions are pure, and writes happen at the edge
        index:
          files: ["**/internal/{forecast,index}/**", "!$test"]
          deny:
          - pkg: k8s.io/client-go/kubernetes
            desc: neither the index nor a forecast holds a client, so the index's lock is never held across a request
          - pkg: k8s.io/client-go/dynamic
            desc: neither the index nor a forecast holds a client, so the index's lock is never held across a request
          - pkg: k8s.io/client-go/rest
            desc: neither the index nor a forecast holds a client, so the index's lock is never held across a request
          - pkg: bulkhead.dev/bulkhead/internal/policyclient
            desc: neither the index nor a forecast holds a client, so the index's lock is never held across a request
        writers:
          files: ["**/internal/{binding,controller,seeding}/**", "!$test"]
          deny:
          - pkg: bulkhead.dev/bulkhead/internal/policyclient
            desc: policies are written through internal/apiwriter
          - pkg: k8s.io/kube-scheduler
            desc: only pkg/plugins knows the scheduler framework
        features:
          files: ["**/internal/index/**", "!$test"]
          deny:
          - pkg: bulkhead.dev/bulkhead/internal/disruption
            desc: the index hands out snapshots, and decides nothing
          - pkg: bulkhead.dev/bulkhead/internal/joining
            desc: the index hands out snapshots, and decides nothing
          - pkg: bulkhead.dev/bulkhead/internal/scalein
            desc: the index hands out snapshots, and decides nothing
          - pkg: bulkhead.dev/bulkhead/internal/health
            desc: the index hands out snapshots, and decides nothing
        kubectl:
          # Everything but the scheduler's own edge, because the plugin links the rest.
          files:
          - "**/cmd/kubectl-bulkhead/**"
          - "**/internal/**"
          - "**/pkg/**"
          - "!**/internal/scheduler/**"
          - "!**/pkg/plugins/**"
          - "!$test"
          deny:
          - pkg: k8s.io/kubernetes
            desc: the kubectl plugin links this, and must stay small and portable
    forbidigo:
      forbid:
      - pattern: \.Update(Status)?$
        msg: controllers write to the same objects, so use cluster.Edit, which starts again on a conflict
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
    - path-except: _test\.go$
      linters: [forbidigo]
    # Its Update is that of a Lease lock with no server.
    - path: ^internal/leadership/
      linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
