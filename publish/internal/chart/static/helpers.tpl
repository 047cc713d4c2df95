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

{{/* The same from (list MAPPING KEY...), without those keys. */}}
{{- define "CHART.stringsExcept" -}}
{{ $rest := deepCopy (first .) -}}
{{ range rest . }}{{ $_ := unset $rest . }}{{ end -}}
{{ include "CHART.strings" $rest }}
{{- end }}

{{/* An image's name, from (list . VALUES), for a place between double quotes. */}}
{{- define "CHART.image" -}}
{{- $image := last . }}
{{- $name := include "CHART.text" $image.repository }}
{{- with include "CHART.text" $image.tag }}{{ $name = print $name ":" . }}{{ end }}
{{- with $image.digest }}{{ $name = print $name "@" . }}{{ end }}
{{- include "CHART.inner" (include "CHART.mirrored" (list (first .) $name)) }}
{{- end }}

{{/* An image's name in the mirror, if there is one, from (list . NAME). */}}
{{- define "CHART.mirrored" -}}
{{- $global := (first .).Values.global }}
{{- $name := last . }}
{{- $mirror := include "CHART.text" $global.imageRegistry | trimSuffix "/" }}
{{- range append (default (list) $global.imageRegistryExcept) (print $mirror "/") }}
  {{- if hasPrefix (toString .) $name }}{{ $mirror = "" }}{{ end }}
{{- end }}
{{- if $mirror }}
  {{- $host := regexFind `^(localhost|[^/]*[.:][^/]*)/` $name }}
  {{- $name = trimPrefix $host $name }}
  {{- if and (has $host (list "" "docker.io/" "index.docker.io/")) (not (contains "/" $name)) }}
    {{- $name = print "library/" $name }}
  {{- end }}
  {{- $name = print $mirror "/" $name }}
{{- end }}
{{- $name }}
{{- end }}

{{/* A list whose items must be strings, such as arguments. */}}
{{- define "CHART.items" -}}
{{ range . }}
- {{ include "CHART.string" . }}
{{- end }}
{{- end }}

{{/* References to objects, each once, from (list NAMES...). */}}
{{- define "CHART.names" -}}
{{- $names := list }}
{{- range . }}
  {{- range . }}
    {{- if kindIs "map" . }}{{ $names = append $names .name }}{{ else }}{{ $names = append $names . }}{{ end }}
  {{- end }}
{{- end }}
{{- range uniq $names }}
- name: {{ include "CHART.string" . }}
{{- end }}
{{- end }}

{{/* Part of a pod, from the values. */}}
{{- define "CHART.yaml" -}}
{{- $copy := deepCopy (default (dict) .) }}
{{- include "CHART.retype" $copy }}
{{- include "CHART.verbatim" $copy }}
{{- end }}

{{/* A mapping or a list as YAML. Text that toYaml or Helm might change goes as JSON. */}}
{{- define "CHART.verbatim" -}}
{{- if not (regexMatch `\\[nrtu]|[^ -~]` (toJson .)) }}
  {{- toYaml . }}
{{- else if kindIs "map" . }}
  {{- include "CHART.json" . }}
{{- else }}
  {{- range $i, $item := . }}{{ if $i }}{{ "\n" }}{{ end }}- {{ include "CHART.json" $item }}{{ end }}
{{- end }}
{{- end }}

{{/* JSON that is also YAML, which allows no raw control characters. */}}
{{- define "CHART.json" -}}
{{- $json := toJson . }}
{{- range regexFindAll `\pC` $json -1 }}{{ $json = replace . (quote . | trimAll `"`) $json }}{{ end }}
{{- $json }}
{{- end }}

{{/* Turns numbers and booleans back into text, in place, in the fields where Kubernetes wants text. */}}
{{- define "CHART.retype" -}}
{{- if kindIs "slice" . }}
  {{- range . }}{{ if . }}{{ include "CHART.retype" . }}{{ end }}{{ end }}
{{- else if kindIs "map" . }}
  {{- range $key, $value := . }}
    {{- if kindIs "invalid" $value }}
    {{- else if and (kindIs "map" $value) (has $key (list "matchLabels" "labels" "annotations" "volumeAttributes")) }}
      {{- range $k, $v := $value }}{{ $_ := set $value $k (include "CHART.text" $v) }}{{ end }}
    {{- else if and (kindIs "slice" $value) (has $key (list "values" "namespaces")) }}
      {{- $texts := list }}
      {{- range $value }}{{ $texts = append $texts (include "CHART.text" .) }}{{ end }}
      {{- $_ := set $ $key $texts }}
    {{- else if or (kindIs "map" $value) (kindIs "slice" $value) }}
      {{- include "CHART.retype" $value }}
    {{- else if regexMatch "^(name|key|value|path|.*Name|.*Path)$" $key }}
      {{- $_ := set $ $key (include "CHART.text" $value) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* An operator's watched namespaces, with commas between them. */}}
{{- define "CHART.watched" -}}
{{ $names := list -}}
{{ range .watchNamespaces }}{{ $names = append $names (include "CHART.text" .) }}{{ end -}}
{{ uniq $names | join "," }}
{{- end }}

{{/* A container's variables, from (list MANIFESTS VALUES). An override keeps its place, as $(NAME) reads only earlier ones. */}}
{{- define "CHART.env" -}}
{{- $values := last . }}
{{- $extra := default (list) $values.extraEnv }}
{{- if and $values.watchNamespaces (not (hasPrefix "-" $values.watchSetting)) }}
  {{- $extra = append $extra (dict "name" $values.watchSetting "value" (include "CHART.watched" $values)) }}
{{- end }}
{{- if $extra }}
  {{- $names := list }}
  {{- $byName := dict }}
  {{- range concat (fromYamlArray (print (first .) "\n")) $extra }}
    {{- $names = append $names (toString .name) }}
    {{- $_ := set $byName (toString .name) . }}
  {{- end }}
  {{- $merged := list }}
  {{- range uniq $names }}{{ $merged = append $merged (get $byName .) }}{{ end }}
  {{- include "CHART.yaml" $merged }}
{{- else }}
  {{- first . | trim }}
{{- end }}
{{- end }}

{{/* A digest of the data of (list . FILE...), so that a change to it rolls the pod. */}}
{{- define "CHART.checksum" -}}
{{- $root := first . }}
{{- $data := list }}
{{- range rest . }}
  {{- $object := include (print $root.Template.BasePath "/" .) $root | fromYaml }}
  {{- $data = append $data (pick $object "data" "binaryData" "stringData") }}
{{- end }}
{{- toJson $data | sha256sum | quote }}
{{- end }}

{{/* A cluster-wide name, from (list PREFIX NAME). A digest keeps shortened names distinct. */}}
{{- define "CHART.prefixed" -}}
{{- $name := last . }}
{{- with include "CHART.text" (first .) }}
  {{- $name = print . "-" $name }}
  {{- if gt (len $name) 253 }}
    {{- $name = print (trunc 244 $name | trimAll "-.") "-" (sha256sum $name | trunc 8) }}
  {{- end }}
{{- end }}
{{- include "CHART.string" $name }}
{{- end }}

{{/* A value as text, for a place between double quotes. */}}
{{- define "CHART.inner" -}}
{{ include "CHART.string" . | trimPrefix `"` | trimSuffix `"` }}
{{- end }}

{{/* The same for a parameter, from (list VALUE KEY). It may be empty, but not null. */}}
{{- define "CHART.parameter" -}}
{{- if kindIs "invalid" (first .) }}{{ required (printf "the value %s is required" (last .)) "" }}{{ end }}
{{- include "CHART.inner" (first .) }}
{{- end }}

{{/* The Secret that has a secret parameter, from (list VALUES OWN-SECRET). */}}
{{- define "CHART.secretName" -}}
{{ include "CHART.inner" (default (last .) (first .).existingSecret) }}
{{- end }}

{{/* Its key there, from the parameter's values. */}}
{{- define "CHART.secretKey" -}}
{{ if .existingSecret }}{{ include "CHART.inner" .existingKey }}{{ else }}value{{ end }}
{{- end }}

{{/* Helm's labels and the user's, from (list . LABELS KEYS). An object's own keys are left out. */}}
{{- define "CHART.standardLabels" -}}
{{- $root := first . }}
{{- $own := concat (last .) (list "app.kubernetes.io/instance" "app.kubernetes.io/managed-by" "helm.sh/chart") }}
{{- if not (has "app.kubernetes.io/instance" (last .)) -}}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
{{ end -}}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ include "CHART.chart" $root }}
{{- with index . 1 }}{{ include "CHART.stringsExcept" (prepend $own .) }}{{ end }}
{{- end }}

{{/*
Adds the values that this version of the chart has and the given ones lack. With --reuse-values,
Helm puts the last release's values in the place of values.yaml.
*/}}
{{- define "CHART.defaults" -}}
{{- $digest := "DIGEST" }}
{{- if ne (toString .Values.valuesDigest) $digest }}
  {{- $newGroups := dict }}
  {{- range .Files.Get "files/defaults.json" | fromJsonArray }}
    {{- $holder := $.Values }}
    {{- $group := "" }}
    {{- range initial .path }}
      {{- $group = print $group "/" . }}
      {{- if not (kindIs "map" (get $holder .)) }}
        {{- $_ := set $holder . (dict) }}
        {{- $_ := set $newGroups $group true }}
      {{- end }}
      {{- $holder = get $holder . }}
    {{- end }}
    {{- if and (not (hasKey $holder (last .path))) (or (not .removable) (hasKey $newGroups $group)) }}
      {{- $_ := set $holder (last .path) .default }}
    {{- end }}
  {{- end }}
  {{- $_ := set .Values "valuesDigest" $digest }}
{{- end }}
{{- end }}

{{/*
Whether to render an instance of one of the chart's CRDs, from (list . HOOK INSTANCE WORKLOAD GUARDED RECORD).
GUARDED says that the operator's webhook checks it, which cannot answer during an install.
One that someone else has made is left to them. The workload's annotation RECORD says that the release has it.
*/}}
{{- define "CHART.installsInstance" -}}
{{- $root := first . }}
{{- $render := index . 1 }}
{{- $it := index . 2 }}
{{- $workload := index . 3 }}
{{- $record := last . }}
{{- if $root.Capabilities.APIVersions.Has (print (index $it 0) "/" (index $it 1)) }}
  {{- $render = or (not (index . 4)) $root.Release.IsUpgrade }}
  {{- with lookup (index $it 0) (index $it 1) (index $it 2) (index $it 3) }}
    {{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" . }}
    {{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" . }}
    {{- $recorded := lookup (index $workload 0) (index $workload 1) (index $workload 2) (index $workload 3) | dig "metadata" "annotations" $record "" }}
    {{- $render = or $recorded (and (eq $name $root.Release.Name) (eq $namespace $root.Release.Namespace)) }}
  {{- end }}
{{- end }}
{{- if $render }}true{{ end }}
{{- end }}
