{{/*
One key of a generated Secret in base64, from (list . SECRET KEY).

A Secret in the cluster is kept while it is for the same names. What is made here
is remembered in .Release, the one object that the CRD subchart shares with this
chart, so that every template of a render gets the same answer.
*/}}
{{- define "CHART.certificate" -}}
{{- $root := first . }}
{{- $id := index . 1 }}
{{- $memory := $root.Release }}
{{- $slot := print "CHART.certificate." $id }}
{{- if not (hasKey $memory $slot) }}
  {{- $want := get (include "CHART.certificates" $root | fromYaml) $id }}
  {{- $subject := toJson $want | sha256sum }}
  {{- $live := lookup "v1" "Secret" $want.namespace $want.name }}
  {{- $data := default (dict) $live.data }}
  {{- $same := eq $subject (dig "metadata" "annotations" "operatorhost.dev/certificate-subject" "" $live) }}
  {{- if not (and $same (get $data "ca.crt") (get $data "tls.crt") (get $data "tls.key")) }}
    {{- if not (hasKey $memory "CHART.ca") }}
      {{- $_ := set $memory "CHART.ca" (genCA (print $root.Release.Name "-ca") 3650) }}
    {{- end }}
    {{- $ca := get $memory "CHART.ca" }}
    {{- $pair := $ca }}
    {{- if not $want.isCA }}
      {{- $pair = genSignedCert $want.commonName (default (list) $want.ipAddresses) (default (list) $want.dnsNames) 3650 $ca }}
    {{- end }}
    {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
  {{- end }}
  {{- $_ := set $memory $slot (set $data "subject" $subject) }}
{{- end }}
{{- get (get $memory $slot) (last .) | quote }}
{{- end }}
