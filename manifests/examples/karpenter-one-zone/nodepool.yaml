# Nodes for db.yaml, on AWS.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: db
spec:
  template:
    metadata:
      # Karpenter makes no node for a pod that asks for a label which no NodePool has.
      labels:
        example.com/pool: db
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}
      # A new node gets the rack that its pod asks for.
      - {key: example.com/rack, operator: Exists}
      # A spot interruption does not wait for the budget.
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      taints:
      - {key: dedicated, value: db, effect: NoSchedule}
      # Nodes that were made together would expire together, after 30 days.
      expireAfter: Never
      # With this set, Karpenter begins on a drifted node although the budget is closed. When it
      # ends, Karpenter deletes pods whatever the budget says, so it is a year. Not for local disks.
      terminationGracePeriod: 8760h
  disruption:
    # Karpenter drains every drifted node at once, and Bulkhead lets one rack through at a time.
    budgets:
    - nodes: 100%
    # Moving a member to save a node costs a restart.
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10m
