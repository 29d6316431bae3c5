version: "2"

run:
  build-tags: [live]
  timeout: 40m # .ci/run gives it only the processor time that the live suites leave

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      # Reading and writing the files that the operator names is what the program is for.
      excludes: [G304, G703]
    depguard:
      # cmd > bot > commands > notify > storage > quota. Each layer may import only those after it.
      rules:
        engine:
          files: ["**/quota/*.go", "!$test"]
          allow: [cmp$, fmt$, maps$, math, regexp$, slices$, strconv$, strings$, time$]
        quota:
          files: ["**/quota/**", "!$test"]
          deny:
            - &storage {pkg: github.com/quotabot/quotabot/storage, desc: imports point down}
            - &notify {pkg: github.com/quotabot/quotabot/notify, desc: imports point down}
            - &commands {pkg: github.com/quotabot/quotabot/commands, desc: imports point down}
            - &bot {pkg: github.com/quotabot/quotabot/bot, desc: imports point down}
            - &fixtures {pkg: github.com/quotabot/quotabot/fixtures, desc: only cmd and tests use fixtures}
        # Shared code never asks which platform it has. Only cmd lists them.
        shared:
          files:
            - "**/bot/**"
            - "!**/bot/webhook/{alertmanager,pubsub}.go" # they read Google's own alarms and logs
            - "**/commands/*.go"
            - "**/commands/internal/**"
            - "**/commands/platform/*.go"
            - "**/notify/**"
            - "**/storage/**"
            - "**/quota/{input,pasted,patch,secret,snapshot}/**"
            - "!$test"
          deny:
            - &platforms {pkg: github.com/quotabot/quotabot/commands/platform/, desc: add what you need to the interfaces of commands/platform}
            - {pkg: github.com/quotabot/quotabot/quota/kube, desc: only its own platform reads a cluster}
            - {pkg: github.com/quotabot/quotabot/quota/condor, desc: only its own platform reads a pool}
            - {pkg: github.com/quotabot/quotabot/quota/slurm, desc: only its own platform reads Slurm}
            - {pkg: github.com/quotabot/quotabot/quota/taskcluster, desc: only its own platform reads worker pools}
            - {pkg: github.com/quotabot/quotabot/quota/provider, desc: a cloud is behind its platform}
        platform:
          files: ["**/commands/platform/**", "!$test"]
          deny:
            - {pkg: github.com/quotabot/quotabot/commands$, desc: a platform knows only the interfaces of commands/platform}
            - *platforms
        storage:
          files: ["**/storage/**", "!$test"]
          deny: [*notify, *commands, *bot, *fixtures]
        notify:
          files: ["**/notify/**", "!$test"]
          deny: [*commands, *bot, *fixtures]
        commands:
          files: ["**/commands/**", "!$test"]
          deny: [*bot, *fixtures]
        bot:
          files: ["**/bot/**", "!$test"]
          deny: [*fixtures]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests call their own servers and builds.
      - {path: _test\.go$, linters: [gosec], text: "G70[0-9]"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quotabot/quotabot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
