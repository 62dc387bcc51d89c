# No image is published. Build and push one with `make image`, then name it
# below, or in a kustomization that lists this directory under `resources`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- install.yaml
# images:
# - name: registry.example.com/bulkhead-scheduler
#   newName: <your repository>
#   newTag: <your tag>
