# Health checks for Argo CD. Its ConfigMap is not the chart's to own, so this is a patch:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file health.yaml
# That replaces the key resource.customizations. If you use it already, add this entry by hand.
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  resource.customizations: |
    "cpln.io/*":
      health.lua: |
        local status = obj.status or {}
        local health = {Ready = "Healthy", Pending = "Progressing", Unhealthy = "Degraded", Suspended = "Suspended"}
        if status.phase == nil and status.ready then
          return {status = "Healthy"} -- Children have no phase.
        end
        return {status = health[status.phase or "Pending"], message = (status.operator or {}).validationError or ""}
