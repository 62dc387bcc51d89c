# No policy and no label: the groups are in the scheduler's profile. Install the
# chart with values/profile-groups.yaml, and the scheduler creates the policy
# statefulset-profile-groups.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: profile-groups
spec:
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: profile-groups
  template:
    metadata:
      labels:
        app: profile-groups
    spec:
      schedulerName: bulkhead
      containers:
      - name: db
        image: registry.example.com/db:1
