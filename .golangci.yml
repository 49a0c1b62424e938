version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      rules:
        start-up:
          files: ["!$test"]
          deny:
            - pkg: html/template
              desc: &methods it calls methods by name, so the linker would keep them all, a sixth of the binary
            - pkg: text/template
              desc: *methods
    misspell:
      ignore-rules: [colour]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
