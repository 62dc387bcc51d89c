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
            desc: the test control plane stays out of the binaries
        decisions:
          files: ["**/pkg/placement/**", "**/pkg/seeds/**", "!$test"]
          deny:
          - pkg: k8s.io/client-go
            desc: decisions are pure, and writes happen at the edge
        kubectl:
          files: ["**/cmd/kubectl-bulkhead/**", "**/pkg/apis/**", "**/pkg/placement/**", "!$test"]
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

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
