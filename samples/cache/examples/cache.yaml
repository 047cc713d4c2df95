apiVersion: cache.operatorhost.dev/v1
kind: Cache
metadata:
  name: sessions
spec:
  servers: 2
  maxMemory: 32Mi
