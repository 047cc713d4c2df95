{{/* A workload, from (list YAML PATCH), with the patch merged into its pod's spec. */}}
{{- define "CHART.patchPod" -}}
{{- if and (last .) (trim (first .)) }}
  {{- $object := print (first .) "\n" | fromYaml }}
  {{- with $object.Error }}{{ fail . }}{{ end }}
  {{- $patch := deepCopy (last .) }}
  {{- if or $patch.spec $patch.metadata }}
    {{- fail "podPatch holds the fields of the pod's spec itself, such as containers: it has no spec or metadata" }}
  {{- end }}
  {{- include "CHART.retype" $patch }}
  {{- $holder := default $object $object.spec.jobTemplate }}
  {{- include "CHART.merge" (list $holder.spec.template.spec $patch) }}
  {{- include "CHART.verbatim" $object | nindent 0 }}
{{- else }}
  {{- first . }}
{{- end }}
{{- end }}

{{/* Merges in place, from (list MAPPING PATCH). */}}
{{- define "CHART.merge" -}}
{{- $into := first . }}
{{- range $key, $value := last . }}
  {{- $own := get $into $key }}
  {{- if kindIs "invalid" $value }}
    {{- $_ := unset $into $key }}
  {{- else if kindIs "map" $value }}
    {{- if eq (toString (get $value "$patch")) "delete" }}
      {{- $_ := unset $into $key }}
    {{- else }}
      {{- if not (kindIs "map" $own) }}{{ $_ := set $into $key (dict) }}{{ end }}
      {{- include "CHART.merge" (list (get $into $key) $value) }}
    {{- end }}
  {{- else if and (kindIs "slice" $value) (include "CHART.mergeKey" (list $key $value)) }}
    {{- include "CHART.mergeItems" (list $into $key $value) }}
  {{- else }}
    {{- $_ := set $into $key $value }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The field that identifies a list's items, from (list KEY ITEMS), or nothing if the list is to be replaced. */}}
{{- define "CHART.mergeKey" -}}
{{- $by := ternary "mountPath" "name" (eq (first .) "volumeMounts") }}
{{- range last . }}{{ if not (and (kindIs "map" .) (hasKey . $by)) }}{{ $by = "" }}{{ end }}{{ end }}
{{- if last . }}{{ $by }}{{ end }}
{{- end }}

{{/* Merges a list in place, from (list MAPPING KEY ITEMS). */}}
{{- define "CHART.mergeItems" -}}
{{- $by := include "CHART.mergeKey" (rest .) }}
{{- $items := default (list) (get (first .) (index . 1)) }}
{{- range $patch := last . }}
  {{- $match := dict }}
  {{- range $items }}{{ if eq (toString (get . $by)) (toString (get $patch $by)) }}{{ $match = . }}{{ end }}{{ end }}
  {{- if eq (toString (get $patch "$patch")) "delete" }}
    {{- $items = without $items $match }}
  {{- else }}
    {{- if not $match }}{{ $items = append $items $match }}{{ end }}
    {{- include "CHART.merge" (list $match $patch) }}
  {{- end }}
{{- end }}
{{- $_ := set (first .) (index . 1) $items }}
{{- end }}

{{/* The end of a Job's name, from (list YAML PATCH). */}}
{{- define "CHART.digest" -}}
{{ print (first .) (include "CHART.text" (default "" (last .))) | sha256sum | trunc 8 }}
{{- end }}

{{/* The argument that moves a port for which the manifests have none, from (list PORT FLAG KEY). */}}
{{- define "CHART.portFlag" -}}
{{- $flag := index . 1 }}
{{- if not $flag }}
  {{- fail (printf "a port was moved, but the program would still listen on the old one: set %s to the --flag that moves it, or to \"manual\" if you tell the program in another way" (last .)) }}
{{- else if ne $flag "manual" -}}
- {{ printf "%s=%s%d" $flag (ternary ":" "" (regexMatch "addr(ess)?$" $flag)) (int (first .)) | quote }}
{{- end }}
{{- end }}

{{/* Moves the port that Prometheus scrapes, in place, from (list ANNOTATIONS OLD NEW), unless the user has set another. */}}
{{- define "CHART.moveScraping" -}}
{{- $annotations := default (dict) (first .) }}
{{- if eq (toString (get $annotations "prometheus.io/port")) (toString (index . 1)) }}
  {{- $_ := set $annotations "prometheus.io/port" (last .) }}
{{- end }}
{{- end }}
