version: "2"

run:
  tests: true
  build-tags:
    - cluster

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        # The packages that decide see only plain data, so that tables can test them.
        deciding:
          files:
            - "**/internal/{engine,ledger,noise,patch,ownership,builtin,jsontree,fieldpath,perkind}/**"
          deny:
            - pkg: sigs.k8s.io/controller-runtime
              desc: it belongs in an adapter
            - pkg: k8s.io/client-go/rest
              desc: it belongs in an adapter
            - pkg: net/http
              desc: it belongs in an adapter
            - pkg: github.com/statusquo/statusquo/internal/adapter
              desc: adapters call the engine, never the other way round
            - pkg: github.com/statusquo/statusquo/internal/metrics
              desc: adapters report
            - pkg: github.com/statusquo/statusquo/internal/brake
              desc: the brake listens to the ledger
            - pkg: github.com/statusquo/statusquo/statuswriter
              desc: it holds only constructors and options
            - pkg: github.com/statusquo/statusquo/dependent
              desc: it holds only constructors and options
        beneath-the-engine:
          files:
            - "**/internal/{ledger,noise,patch,ownership,builtin,jsontree,fieldpath,perkind,brake,diagnose}/**"
          deny:
            - pkg: github.com/statusquo/statusquo/internal/engine
              desc: only adapters and constructors call the engine
            - pkg: github.com/statusquo/statusquo/internal/adapter
              desc: adapters come on top
        constructors:
          files:
            - "**/{statuswriter,dependent}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/statusquo/statusquo/internal/ledger
              desc: only the engine decides
            - pkg: github.com/statusquo/statusquo/internal/ownership
              desc: only the engine decides
            - pkg: github.com/statusquo/statusquo/internal/patch
              desc: only the engine decides
        # Importing any other package of controller-runtime may take client-go's hooks for metrics.
        no-global-hooks:
          files:
            - "**/{clientgo,statuswriter,dependent}/*.go"
            - "**/internal/{metrics,rollout,route,brake/pace,adapter/client,adapter/transport}/*.go"
            - "**/internal/adapter/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - sigs.k8s.io/controller-runtime/pkg/client$
            - sigs.k8s.io/controller-runtime/pkg/client/apiutil$
            - sigs.k8s.io/controller-runtime/pkg/event$
            - sigs.k8s.io/controller-runtime/pkg/log$
            - sigs.k8s.io/controller-runtime/pkg/predicate$
          deny:
            - pkg: sigs.k8s.io/controller-runtime
              desc: package clientgo must leave a program's own metrics alone
            - pkg: github.com/statusquo/statusquo$
              desc: it links controller-runtime's manager
        masking:
          list-mode: strict
          files:
            - "**/{cleanerr,internal/masking}/**"
            - "!$test"
          allow:
            - $gostd
            - github.com/statusquo/statusquo/internal/masking
        e2e:
          files:
            - "**/e2e/**"
          deny:
            - pkg: github.com/statusquo/statusquo/examples/provider/internal
              desc: the example must stay free to change
    errcheck:
      exclude-functions:
        # Terminal output has nowhere to report its own failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
  exclusions:
    generated: strict

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
