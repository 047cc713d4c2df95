apiVersion: quickstart.operatorhost.dev/v1
kind: Greeting
metadata:
  name: hello
spec:
  message: Hello, operator!
