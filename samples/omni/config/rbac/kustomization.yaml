resources:
  - role.yaml
  - account.yaml
