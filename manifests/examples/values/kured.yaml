# Values of kured's chart, not Bulkhead's, for ../kured.yaml.
configuration:
  preRebootNodeLabels: [lifecycle=notready]
  postRebootNodeLabels: [lifecycle=ready]
