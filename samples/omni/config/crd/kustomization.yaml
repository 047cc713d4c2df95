resources:
  - bases/omni.operatorhost.dev_omniclusters.yaml
  - bases/omni.operatorhost.dev_omniconnections.yaml
  - bases/omni.operatorhost.dev_omnicontrolplanes.yaml
  - bases/omni.operatorhost.dev_omnihelmreleases.yaml
  - bases/omni.operatorhost.dev_omnikubeconfigexports.yaml
  - bases/omni.operatorhost.dev_omnimachines.yaml
  - bases/omni.operatorhost.dev_omnisecretsyncs.yaml
  - bases/omni.operatorhost.dev_omniworkers.yaml
