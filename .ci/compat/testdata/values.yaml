# How the test tries each value of the released chart. A value that is not listed
# is tried by its type: a switch is flipped, a number raised, and so on.

# These hold in every trial, so that the objects which other values affect are there.
base:
  global.hooked.certificates: cert-manager
  global.parameters.token.value: secret
  hooked.secrets.login.data.user: bWU=
  hooked.metrics.serviceMonitor.enabled: true
  hooked.networkPolicy.enabled: true
  hooked.podDisruptionBudget.enabled: true
  api.podDisruptionBudget.enabled: true

# What to try, by key without its first part.
to:
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
  extraArgs: [--tried]
  extraEnv: [{name: TRIED, value: "yes"}]
  extraVolumeMounts: [{name: tried, mountPath: /tried}]
  extraVolumes: [{name: tried, emptyDir: {medium: Memory}}]
  hooked.certificates: generated
  image.digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  image.pullPolicy: Never
  image.pullSecrets: [tried]
  metrics.serviceMonitor.scheme: https
  networkPolicy.extraIngress: [{ports: [{port: 1234}]}]
  networkPolicy.metricsFrom: [{podSelector: {matchLabels: {tried: "yes"}}}]
  podDisruptionBudget.minAvailable: 3
  replicas: 3
  resources: {limits: {cpu: 300m}}
  secrets.login.data.user: eW91
  securityContext.capabilities.drop: [NET_RAW]
  tolerations: [{key: tried, operator: Exists}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
  watchNamespaces: [tried]

# What else a value needs to have an effect.
given:
  global.parameters.token.existingKey: {global.parameters.token.existingSecret: mine}
  hooked.metrics.service.enabled: {hooked.metrics.serviceMonitor.enabled: false}
  hooked.metrics.serviceMonitor.tlsConfig.insecureSkipVerify: {hooked.metrics.serviceMonitor.scheme: https}
  hooked.watchSetting: {hooked.watchNamespaces: [tried]}
