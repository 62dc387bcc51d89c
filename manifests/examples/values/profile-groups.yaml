# Values of the Bulkhead chart, for ../profile-groups.yaml.
isolationGroups:
  defaultPolicy:
    groups:
    - {name: rack1, zones: [us-east1-b]}
    - {name: rack2, zones: [us-east1-c]}
    - {name: rack3, zones: [us-east1-d]}
    seeds:
      mode: AtBind
