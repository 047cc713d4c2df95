{{/* The chart's name and version, as a label value. */}}
{{- define "CHART.chart" -}}
{{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" | quote }}
{{- end }}

{{/* A value as text. Helm would print a large number from a file as 1e+06. */}}
{{- define "CHART.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end }}
{{- end }}

{{/* A value as a YAML string. The escape protects text that Helm would delete. */}}
{{- define "CHART.string" -}}
{{ include "CHART.text" . | quote | replace "<no value>" "\\x3cno value>" }}
{{- end }}

{{/* A mapping whose values must be strings, such as annotations. */}}
{{- define "CHART.strings" -}}
{{ range $key, $value := . }}
{{ quote $key }}: {{ include "CHART.string" $value }}
{{- end }}
{{- end }}

{{/* An image reference, from an operator's image values. */}}
{{- define "CHART.image" -}}
{{ $tag := include "CHART.text" .tag -}}
{{ print .repository (ternary "" (print ":" $tag) (empty $tag)) (ternary "" (print "@" .digest) (empty .digest)) | quote }}
{{- end }}
