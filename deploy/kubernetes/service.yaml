apiVersion: v1
kind: Service
metadata:
  name: recall
spec:
  ports:
    - { name: http, port: 80, targetPort: http }
