version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - lll
    - misspell
    - revive
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # The preset excuses os.RemoveAll likewise.
        - (*github.com/operatorhost/operatorhost/internal/process.TempDir).Remove
    lll:
      line-length: 160
  exclusions:
    rules:
      # A marker cannot be broken, and tests hold long lines of JSON and YAML.
      - {linters: [lll], source: "^\\s*// ?\\+kubebuilder:"}
      - {linters: [lll], path: _test\.go$}
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
