version: "2"

run:
  timeout: 15m

formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [github.com/git-kata/kata]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gochecknoinits, misspell, nolintlint, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only main packages use the standard streams and exit.
      - linters: [forbidigo]
        path: ^(cmd|bench|demo|soak|manual)/|_test\.go$
      # The layers list below denies every import between packages; these allow each layer the ones beneath it.
      - { linters: [depguard], path: '^internal/fleet/command/', text: 'internal/fleet. is not' }
      - { linters: [depguard], path: '^internal/(cli)/', text: 'layer [B-Z]' }
      - { linters: [depguard], path: '^internal/(tui|web|mcp)/', text: 'layer [C-Z]' }
      - { linters: [depguard], path: '^internal/(fleet|github)/', text: 'layer [D-Z]' }
      - { linters: [depguard], path: '^internal/fleet/', text: "internal/github'" }
      - { linters: [depguard], path: '^internal/(output|forms)/', text: 'layer [E-Z]' }
      - { linters: [depguard], path: '^internal/(api|agentlog|present)/', text: 'layer [F-Z]' }
      - { linters: [depguard], path: '^internal/(hooks|move)/', text: 'layer [G-Z]' }
      - { linters: [depguard], path: '^internal/(importer|templates|doctor|wait|brief|notify)/', text: 'layer [H-Z]' }
      - { linters: [depguard], path: '^internal/(ops|view|exporter)/', text: 'layer [I-Z]' }
      - { linters: [depguard], path: '^internal/(board)/', text: 'layer [J-Z]' }
      - { linters: [depguard], path: '^internal/(replication|projects|coderepo)/', text: 'layer [K-Z]' }
      - { linters: [depguard], path: '^internal/(storage)/', text: 'layer [L-Z]' }
      - { linters: [depguard], path: '^internal/(index|plan)/', text: 'layer [M-Z]' }
      - { linters: [depguard], path: '^internal/(boardtree)/', text: 'layer [N-Z]' }
      - { linters: [depguard], path: '^internal/(query|workflow|redaction)/', text: 'layer [O-Z]' }
      - { linters: [depguard], path: '^internal/(issue|words)/', text: 'layer [P-Z]' }
      - { linters: [depguard], path: '^internal/(events)/', text: 'layer [Q-Z]' }
      - { linters: [depguard], path: '^internal/(gitstore)/', text: 'layer [R-Z]' }
  settings:
    staticcheck:
      # SA5008 does not know the struct tags of the newer JSON package.
      checks: [all, -SA5008]
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print|println|os\.Exit|log\.Fatal.*)$
          msg: return an error, or write to the stream that was passed in
    depguard:
      rules:
        start-up:
          list-mode: lax
          deny:
            - { pkg: charm.land/lipgloss, desc: 'its initialiser runs "tmux info" in every command; use x/ansi' }
            - { pkg: charm.land/bubbles, desc: it links Lip Gloss }
          allow: [charm.land/bubbles/v2/key]
        # The import order, from the top down. A package imports only those of a later letter.
        layers:
          list-mode: lax
          files: ["**/internal/**", "!$test", "!**/internal/katatest/**"]
          deny:
            - { pkg: github.com/git-kata/kata/internal/cli, desc: layer A }
            - { pkg: github.com/git-kata/kata/internal/tui, desc: layer B }
            - { pkg: github.com/git-kata/kata/internal/web, desc: layer B }
            - { pkg: github.com/git-kata/kata/internal/mcp, desc: layer B }
            - { pkg: github.com/git-kata/kata/internal/fleet$, desc: layer C }
            - { pkg: github.com/git-kata/kata/internal/github, desc: layer C }
            - { pkg: github.com/git-kata/kata/internal/output, desc: layer D }
            - { pkg: github.com/git-kata/kata/internal/forms, desc: layer D }
            - { pkg: github.com/git-kata/kata/internal/api, desc: layer E }
            - { pkg: github.com/git-kata/kata/internal/present, desc: layer E }
            - { pkg: github.com/git-kata/kata/internal/agentlog, desc: layer E }
            - { pkg: github.com/git-kata/kata/internal/hooks$, desc: layer F }
            - { pkg: github.com/git-kata/kata/internal/move, desc: layer F }
            - { pkg: github.com/git-kata/kata/internal/importer, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/doctor, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/templates, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/wait, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/brief, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/notify, desc: layer G }
            - { pkg: github.com/git-kata/kata/internal/ops, desc: layer H }
            - { pkg: github.com/git-kata/kata/internal/view, desc: layer H }
            - { pkg: github.com/git-kata/kata/internal/exporter, desc: layer H }
            - { pkg: github.com/git-kata/kata/internal/board$, desc: layer I }
            - { pkg: github.com/git-kata/kata/internal/replication, desc: layer J }
            - { pkg: github.com/git-kata/kata/internal/projects, desc: layer J }
            - { pkg: github.com/git-kata/kata/internal/coderepo, desc: layer J }
            - { pkg: github.com/git-kata/kata/internal/storage, desc: layer K }
            - { pkg: github.com/git-kata/kata/internal/index$, desc: layer L }
            - { pkg: github.com/git-kata/kata/internal/plan, desc: layer L }
            - { pkg: github.com/git-kata/kata/internal/boardtree, desc: layer M }
            - { pkg: github.com/git-kata/kata/internal/query, desc: layer N }
            - { pkg: github.com/git-kata/kata/internal/workflow, desc: layer N }
            - { pkg: github.com/git-kata/kata/internal/redaction, desc: layer N }
            - { pkg: github.com/git-kata/kata/internal/issue, desc: layer O }
            - { pkg: github.com/git-kata/kata/internal/words, desc: layer O }
            - { pkg: github.com/git-kata/kata/internal/events, desc: layer P }
            - { pkg: github.com/git-kata/kata/internal/gitstore$, desc: layer Q }
            - { pkg: github.com/git-kata/kata/internal/failure, desc: layer R }
            - { pkg: github.com/git-kata/kata/internal/sanitize, desc: layer R }
            - { pkg: github.com/git-kata/kata/internal/markup, desc: layer R }
            - { pkg: github.com/git-kata/kata/internal/frontmatter, desc: layer R }
            - { pkg: github.com/git-kata/kata/internal/parallel, desc: layer R }
            - { pkg: github.com/git-kata/kata/internal/mmapfile, desc: layer R }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
