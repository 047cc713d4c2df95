apiVersion: example.test/v1
kind: Widget
metadata: {name: seeded}
spec: {size: 3}
