# The --config of a bulkhead-scheduler that takes kube-scheduler's place. Both
# profiles share one view of the nodes, so they cannot race for capacity.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  # Where kubeadm puts kube-scheduler's credentials.
  kubeconfig: /etc/kubernetes/scheduler.conf
# The Lease is kube-scheduler's own, so the two never lead at once.
profiles:
- schedulerName: default-scheduler
- schedulerName: bulkhead
  plugins:
    multiPoint:
      enabled:
      - {name: IsolationGroups, weight: 10}
      - name: SeedMarker
