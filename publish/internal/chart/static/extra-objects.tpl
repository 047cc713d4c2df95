{{- include "CHART.defaults" . }}
{{- range .Values.extraObjects }}
---
{{ include "CHART.verbatim" . }}
{{- end }}
