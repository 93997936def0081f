apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml]
labels:
  - pairs: { app.kubernetes.io/name: recall }
    includeSelectors: true
