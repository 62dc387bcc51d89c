# A health check for Argo CD. Merge it into the ConfigMap argocd-cm:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/argocd-cm.yaml
data:
  resource.customizations.health.bulkhead.dev_IsolationPolicy: |
    -- Argo CD starts a wave only when the one before it is Healthy, and a later
    -- wave may bring the members or mend them. So only a fault of the policy's
    -- own spec is Degraded, and the rest show in the message. A release
    -- is waited for, because spec.rollout.release asks for that.
    local healthOf = {InvalidPolicy = "Degraded", SpecStrandsMember = "Degraded", NotReleased = "Progressing"}

    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" and condition.status == "True" then
          return {status = "Healthy", message = condition.message}
        elseif condition.type == "Ready" then
          return {status = healthOf[condition.reason] or "Healthy", message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "Bulkhead has not reported on this spec yet"}
