version: 2
project_name: strata

before:
  hooks:
    - go run -tags manual ./cmd/strata manual .manual

builds:
  - main: ./cmd/strata
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/strata/strata/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs/*.md
      - docs/images/*.png
      - { src: .manual/man/*, dst: man, strip_parent: true }
      - { src: .manual/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    description: Convert, inspect, filter and partition CSV, JSON, XML, Avro, ORC and Parquet files
    homepage: https://github.com/strata/strata
    maintainer: The strata maintainers
    license: MIT
    section: utils
    contents:
      - { src: .manual/man/*, dst: /usr/share/man/man1/ }
      - { src: .manual/completions/strata.bash, dst: /usr/share/bash-completion/completions/strata }
      - { src: .manual/completions/_strata, dst: /usr/share/zsh/vendor-completions/_strata }
      - { src: .manual/completions/strata.fish, dst: /usr/share/fish/vendor_completions.d/strata.fish }
      - { src: LICENSE, dst: /usr/share/doc/strata/copyright }

changelog:
  disable: true
