# Values of the Bulkhead chart, for ../dedicated-nodes.yaml. Whoever may write a
# policy can then have pods tolerate any taint with this key.
isolationGroups:
  allowedTolerationKeys: [dedicated]
