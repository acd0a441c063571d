apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
configMapGenerator:
  # The name gets a hash of the files, so a change to either rolls the replicas.
  - name: velocity
    files: [velocity.yaml, features.yaml]
images:
  - {name: velocity, newName: registry.example/velocity, newTag: 0.1.0}
