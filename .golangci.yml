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
        # The layers of docs/architecture.md. Each rule keeps a row from the rows below it.
        below-cli:
          files: ["**/server/**", "**/graph/**", "**/internal/{demo,devstack,live,transfer,audit,auth,accounts,discover,chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/cli$
        below-server:
          files: ["**/graph/**", "**/internal/{live,transfer,audit,auth,accounts,discover,chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/server
            - pkg: github.com/tributary-feed/tributary/internal/demo
            - pkg: github.com/tributary-feed/tributary/internal/devstack
        below-graph:
          files: ["**/internal/{live,transfer,audit,auth,accounts,discover,chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/graph
        below-live:
          files: ["**/internal/{auth,accounts,discover,chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/live
            - pkg: github.com/tributary-feed/tributary/internal/transfer
            - pkg: github.com/tributary-feed/tributary/internal/audit
        below-auth:
          files: ["**/internal/{accounts,discover,chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/auth
        below-accounts:
          files: ["**/internal/{chores,social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/accounts
            - pkg: github.com/tributary-feed/tributary/internal/discover
        below-chores:
          files: ["**/internal/{social,blogs,feed,fanout,view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/chores
        below-social:
          files: ["**/internal/{view,changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/social
            - pkg: github.com/tributary-feed/tributary/internal/blogs
            - pkg: github.com/tributary-feed/tributary/internal/feed
            - pkg: github.com/tributary-feed/tributary/internal/fanout
        below-view:
          files: ["**/internal/{changes,postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/view
        below-changes:
          files: ["**/internal/{postgres,inbox,cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/changes
        below-postgres:
          files: ["**/internal/{cache,batch,scratch,page,model,fault,logs,client}/**", "!$test"]
          deny:
            - pkg: github.com/tributary-feed/tributary/internal/postgres
            - pkg: github.com/tributary-feed/tributary/internal/inbox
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
        - G702 # As G204.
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
