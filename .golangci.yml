version: "2"

run:
  # Several runs, from an editor and a terminal say, take turns instead of failing.
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting

  settings:
    depguard:
      rules:
        redis:
          files:
            - $all
            - "!$test"
            - "!**/internal/inbox/**"
            - "!**/internal/devstack/**"
            - "!**/internal/storetest/**"
            - "!**/bench/**"
          deny:
            - pkg: github.com/redis/go-redis
              desc: only internal/inbox speaks to Redis
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback # Deferred, and fails harmlessly after Commit.
    gosec:
      excludes:
        - G104 # Unchecked errors: errcheck's job.
        - G115 # Flags every integer conversion.
        - G204 # Running programs is devstack's job.
        - G304 # Opening the files that an operator names is import's job.
        - G404 # Jitter and demo data need no cryptographic randomness.
        - G703 # As G304.
    nolintlint:
      require-explanation: true
      require-specific: true
    usetesting:
      context-background: true
      context-todo: true

  exclusions:
    generated: strict
    presets:
      - std-error-handling
    paths:
      - node_modules
    rules:
      - path: _test\.go
        linters: [gosec]
      # gqlgen writes the signatures of resolvers.
      - path: \.resolvers\.go
        linters: [revive]
        text: unused-parameter

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/tributary-feed/tributary
  exclusions:
    generated: strict
    paths:
      - node_modules

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
