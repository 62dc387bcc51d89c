# What release fddcd9c stored. TestCapture wrote this file: do not edit it.
budgets:
- metadata:
    annotations:
      bulkhead.dev/checksum: 44cc05c53f36b5a3
      bulkhead.dev/released: '{"rolling-6":3}'
      bulkhead.dev/writer: ebf9f9b7-c64c-4037-a844-4686a7229157-0
    creationTimestamp: "2026-12-31T02:49:25Z"
    generation: 3
    labels:
      bulkhead.dev/policy: rolling
    name: bulkhead-rolling
    namespace: upgrade
    ownerReferences:
    - apiVersion: bulkhead.dev/v1alpha1
      controller: true
      kind: IsolationPolicy
      name: rolling
      uid: e1481392-cf06-47ac-9c4b-26079eade364
    resourceVersion: "925"
    uid: 73a89460-e406-4f36-a573-0cdeaad1bdf9
  spec:
    minAvailable: 8
    selector:
      matchExpressions:
      - key: statefulset.kubernetes.io/pod-name
        operator: In
        values:
        - rolling-0
        - rolling-1
        - rolling-2
        - rolling-3
        - rolling-4
        - rolling-5
        - rolling-7
        - rolling-8
      matchLabels:
        bulkhead.dev/policy: rolling
    unhealthyPodEvictionPolicy: IfHealthyBudget
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:33Z"
      message: ""
      observedGeneration: 3
      reason: InsufficientPods
      status: "False"
      type: DisruptionAllowed
    currentHealthy: 7
    desiredHealthy: 8
    disruptionsAllowed: 0
    expectedPods: 8
    observedGeneration: 3
claims:
- metadata:
    annotations:
      bulkhead.dev/group: left
      bulkhead.dev/member: founding-0
      bulkhead.dev/policy: founding
      bulkhead.dev/was-ready: "false"
      bulkhead.dev/workload: StatefulSet/founding
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n3
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: founding
    name: data-founding-0
    namespace: upgrade
    resourceVersion: "454"
    uid: 75ab7db3-c662-4438-b1bb-d62fd0d9c90e
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-75ab7db3-c662-4438-b1bb-d62fd0d9c90e
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: right
      bulkhead.dev/member: founding-1
      bulkhead.dev/policy: founding
      bulkhead.dev/was-ready: "false"
      bulkhead.dev/workload: StatefulSet/founding
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n5
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: founding
    name: data-founding-1
    namespace: upgrade
    resourceVersion: "490"
    uid: 1f5a47dd-467e-4505-8a5b-9757ab5795df
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-1f5a47dd-467e-4505-8a5b-9757ab5795df
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: left
      bulkhead.dev/member: ring-0
      bulkhead.dev/policy: ring
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: b935f894-aa5a-4e55-a930-797153c9781e
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/ring
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
      volume.kubernetes.io/selected-node: upgrade-n1
      volume.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: ring
    name: data-ring-0
    namespace: upgrade
    resourceVersion: "568"
    uid: 9d4440fe-52ba-48f2-8080-66b7e3fc75d8
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local
    volumeMode: Filesystem
    volumeName: pvc-9d4440fe-52ba-48f2-8080-66b7e3fc75d8
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: right
      bulkhead.dev/member: ring-1
      bulkhead.dev/policy: ring
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: d416b7d1-9c57-437d-9328-217fe29b2177
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/ring
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n5
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: ring
    name: data-ring-1
    namespace: upgrade
    resourceVersion: "569"
    uid: 2d5501c8-16d9-44bd-a879-3eb7dfaac7b4
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local
    volumeMode: Filesystem
    volumeName: pvc-2d5501c8-16d9-44bd-a879-3eb7dfaac7b4
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: left
      bulkhead.dev/member: ring-2
      bulkhead.dev/policy: ring
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 43c7b8b5-442e-4acf-acc5-d3e771f07c1b
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/ring
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n3
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: ring
    name: data-ring-2
    namespace: upgrade
    resourceVersion: "573"
    uid: 1dd80a7c-6856-4427-bb7e-bb6ec2f483cf
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: local
    volumeMode: Filesystem
    volumeName: pvc-1dd80a7c-6856-4427-bb7e-bb6ec2f483cf
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: a
      bulkhead.dev/member: rolling-0
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 21b5e42f-0957-4793-8601-b0f2b7f26993
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
      volume.kubernetes.io/selected-node: upgrade-n2
      volume.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-0
    namespace: upgrade
    resourceVersion: "834"
    uid: 17cf5d11-0e72-481e-8af9-c971514694be
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-17cf5d11-0e72-481e-8af9-c971514694be
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:26Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: b
      bulkhead.dev/member: rolling-1
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: f66817ac-ab22-40f5-ab58-2a3ab11d1e10
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
      volume.kubernetes.io/selected-node: upgrade-n4
      volume.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-1
    namespace: upgrade
    resourceVersion: "835"
    uid: 02cd64eb-8baa-47c8-92df-8fcd8ee67fe8
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-02cd64eb-8baa-47c8-92df-8fcd8ee67fe8
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:26Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: c
      bulkhead.dev/member: rolling-2
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: cd360a60-d8f4-475b-88d1-b442ade8a9fb
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
      volume.kubernetes.io/selected-node: upgrade-n6
      volume.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-2
    namespace: upgrade
    resourceVersion: "836"
    uid: eb26f18a-c499-4980-86c0-62eb7d981f66
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-eb26f18a-c499-4980-86c0-62eb7d981f66
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:26Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: a
      bulkhead.dev/member: rolling-3
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 846ac892-151d-4daf-9bfa-1f7e1c82495c
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n1
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-3
    namespace: upgrade
    resourceVersion: "840"
    uid: 4740b6a1-569f-49ba-8bc9-595f22de9e91
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-4740b6a1-569f-49ba-8bc9-595f22de9e91
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: b
      bulkhead.dev/member: rolling-4
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: c1b3d69c-595c-4604-a808-a335ad7619ba
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n3
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-4
    namespace: upgrade
    resourceVersion: "847"
    uid: a0fffadb-9e1f-49ea-aa8a-0844fc26acfd
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-a0fffadb-9e1f-49ea-aa8a-0844fc26acfd
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: c
      bulkhead.dev/member: rolling-5
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 4f3ad023-bfdf-465a-a2ae-9639c6513256
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n5
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-5
    namespace: upgrade
    resourceVersion: "851"
    uid: f08926d1-b208-48a8-8d08-f0f8650185fd
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-f08926d1-b208-48a8-8d08-f0f8650185fd
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: a
      bulkhead.dev/member: rolling-6
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 658cff53-7cab-4504-b34c-f9de2e747294
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n1
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-6
    namespace: upgrade
    resourceVersion: "855"
    uid: 4e9f7ea4-a834-4bbc-8098-11ee0e905cdd
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-4e9f7ea4-a834-4bbc-8098-11ee0e905cdd
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: b
      bulkhead.dev/member: rolling-7
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: f0bc2369-4afb-4437-8dd8-eb14b85acce9
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n3
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-7
    namespace: upgrade
    resourceVersion: "863"
    uid: 07c56cac-27c5-4d29-9552-a798ee60a28b
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-07c56cac-27c5-4d29-9552-a798ee60a28b
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: c
      bulkhead.dev/member: rolling-8
      bulkhead.dev/policy: rolling
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 5e026db8-2c45-41f4-9808-8a25b3822be5
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/rolling
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n6
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: rolling
    name: data-rolling-8
    namespace: upgrade
    resourceVersion: "865"
    uid: dfe108c0-7952-4ddf-9a0f-995a7b95c426
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-dfe108c0-7952-4ddf-9a0f-995a7b95c426
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: rack1
      bulkhead.dev/member: zonal-0
      bulkhead.dev/policy: zonal
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: be17c8f4-1f1f-4cd7-9ee8-00a69420cad4
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/zonal
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
      volume.kubernetes.io/selected-node: upgrade-n1
      volume.kubernetes.io/storage-provisioner: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: zonal
    name: data-zonal-0
    namespace: upgrade
    resourceVersion: "577"
    uid: 4850513c-b488-4ebd-9d32-abcd943f7807
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-4850513c-b488-4ebd-9d32-abcd943f7807
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: rack2
      bulkhead.dev/member: zonal-1
      bulkhead.dev/policy: zonal
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 0b2c5959-b8ad-4177-a9ff-e3548f68f2ad
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/zonal
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n4
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: zonal
    name: data-zonal-1
    namespace: upgrade
    resourceVersion: "578"
    uid: 3d73e8b8-09d3-4915-8fe5-26e1a07adcb6
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-3d73e8b8-09d3-4915-8fe5-26e1a07adcb6
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: rack1
      bulkhead.dev/member: zonal-2
      bulkhead.dev/policy: zonal
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 84729894-ac44-4146-b971-3fc95c0c76af
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/zonal
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n2
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: zonal
    name: data-zonal-2
    namespace: upgrade
    resourceVersion: "583"
    uid: 0eaee184-7df1-4d8f-abde-22ac3c2ab86a
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-0eaee184-7df1-4d8f-abde-22ac3c2ab86a
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: rack2
      bulkhead.dev/member: zonal-3
      bulkhead.dev/policy: zonal
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: 308fbe15-c3ac-4ec8-b081-eb32712aa552
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/zonal
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n3
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: zonal
    name: data-zonal-3
    namespace: upgrade
    resourceVersion: "588"
    uid: ae2c6444-968c-4689-9945-f2b037036483
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-ae2c6444-968c-4689-9945-f2b037036483
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      message: A pod is currently referencing this PVC
      reason: PodUsingPVC
      status: "False"
      type: Unused
    phase: Bound
- metadata:
    annotations:
      bulkhead.dev/group: rack1
      bulkhead.dev/member: zonal-4
      bulkhead.dev/policy: zonal
      bulkhead.dev/ready-claims: "1"
      bulkhead.dev/ready-volume: b0fbbe55-25d1-4e03-ad5f-3ab7189316b1
      bulkhead.dev/was-ready: "true"
      bulkhead.dev/workload: StatefulSet/zonal
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.kubernetes.io/selected-node: upgrade-n2
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: zonal
    name: data-zonal-4
    namespace: upgrade
    resourceVersion: "608"
    uid: 08354817-fcbd-413e-a063-45373b92559f
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: zonal
    volumeMode: Filesystem
    volumeName: pvc-08354817-fcbd-413e-a063-45373b92559f
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      message: No pods are currently referencing this PVC
      reason: NoPodsUsingPVC
      status: "True"
      type: Unused
    phase: Bound
nodes:
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n1
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: a
    name: upgrade-n1
    resourceVersion: "264"
    uid: e408e5da-4847-484d-94b1-c1db1d13e8c3
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n2
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: a
    name: upgrade-n2
    resourceVersion: "265"
    uid: 968620d3-30c1-4629-b484-63c74feeeca6
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n3
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: b
    name: upgrade-n3
    resourceVersion: "266"
    uid: 0bab0f45-5c4a-477b-ad8f-8eabc950e9d6
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n4
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: b
    name: upgrade-n4
    resourceVersion: "267"
    uid: 19ea76fe-df77-45b9-87dd-a39e5f76a105
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n5
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: c
    name: upgrade-n5
    resourceVersion: "268"
    uid: 4e28b942-fd3e-45a7-a1cb-898e95a25c9a
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    labels:
      kubernetes.io/hostname: upgrade-n6
      kubernetes.io/os: linux
      test.bulkhead.dev/pool: upgrade
      topology.kubernetes.io/zone: c
    name: upgrade-n6
    resourceVersion: "269"
    uid: b71fce35-fa12-47ed-b98e-f2fb9e39a808
  spec: {}
  status:
    allocatable:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    capacity:
      cpu: "32"
      memory: 256Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-31T02:49:19Z"
      lastTransitionTime: "2026-12-31T02:49:19Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
pods:
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: defaulted-
    generation: 1
    labels:
      app: defaulted
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/group: a
      bulkhead.dev/policy: statefulset-defaulted
      bulkhead.dev/seed: "true"
      controller-revision-hash: defaulted-54b6495d86
      statefulset.kubernetes.io/pod-name: defaulted-0
      topology.kubernetes.io/zone: a
    name: defaulted-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: defaulted
      uid: 1fb405d4-6e86-4976-abb4-13276ca225da
    resourceVersion: "544"
    uid: cc25a71d-32f6-4710-b944-d8739cc8b493
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: defaulted-0
    nodeName: upgrade-n2
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: defaulted
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:20Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: defaulted-
    generation: 1
    labels:
      app: defaulted
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: b
      bulkhead.dev/policy: statefulset-defaulted
      bulkhead.dev/seed: "true"
      controller-revision-hash: defaulted-54b6495d86
      statefulset.kubernetes.io/pod-name: defaulted-1
      topology.kubernetes.io/zone: b
    name: defaulted-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: defaulted
      uid: 1fb405d4-6e86-4976-abb4-13276ca225da
    resourceVersion: "546"
    uid: 5f5e3017-af97-497b-8563-ab67100c91ed
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: defaulted-1
    nodeName: upgrade-n4
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: defaulted
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.4
    podIPs:
    - ip: 10.128.0.4
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:20Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: defaulted-
    generation: 1
    labels:
      app: defaulted
      apps.kubernetes.io/pod-index: "2"
      bulkhead.dev/group: c
      bulkhead.dev/policy: statefulset-defaulted
      bulkhead.dev/seed: "true"
      controller-revision-hash: defaulted-54b6495d86
      statefulset.kubernetes.io/pod-name: defaulted-2
      topology.kubernetes.io/zone: c
    name: defaulted-2
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: defaulted
      uid: 1fb405d4-6e86-4976-abb4-13276ca225da
    resourceVersion: "548"
    uid: 88eacb57-df51-47bf-b9c4-913a9a3ce97b
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: defaulted-2
    nodeName: upgrade-n5
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: defaulted
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.5
    podIPs:
    - ip: 10.128.0.5
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    annotations:
      bulkhead.dev/ready-uid: 7d1496f8-94cd-4e78-afd2-99af55bf51ef
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: diskless-
    generation: 1
    labels:
      app: diskless
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/binding-probe: 7d1496f8-94cd-4e78-afd2-99af55bf51ef
      bulkhead.dev/group: left
      bulkhead.dev/policy: diskless
      bulkhead.dev/seed: "true"
      controller-revision-hash: diskless-c54b4b84b
      statefulset.kubernetes.io/pod-name: diskless-0
      topology.kubernetes.io/zone: a
    name: diskless-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: diskless
      uid: f418183a-133c-4e2b-86cd-3bd85f1e97c6
    resourceVersion: "558"
    uid: 7d1496f8-94cd-4e78-afd2-99af55bf51ef
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: diskless-0
    nodeName: upgrade-n1
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: diskless
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.1
    podIPs:
    - ip: 10.128.0.1
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:20Z"
- metadata:
    annotations:
      bulkhead.dev/ready-uid: adce358c-63b8-4a0e-8be5-c4942f53417b
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: diskless-
    generation: 1
    labels:
      app: diskless
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: right
      bulkhead.dev/policy: diskless
      bulkhead.dev/seed: "true"
      controller-revision-hash: diskless-c54b4b84b
      statefulset.kubernetes.io/pod-name: diskless-1
      topology.kubernetes.io/zone: b
    name: diskless-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: diskless
      uid: f418183a-133c-4e2b-86cd-3bd85f1e97c6
    resourceVersion: "562"
    uid: adce358c-63b8-4a0e-8be5-c4942f53417b
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: diskless-1
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: diskless
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:20Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.2
    podIPs:
    - ip: 10.128.0.2
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:20Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: founding-
    generation: 1
    labels:
      app: founding
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/founder: "true"
      bulkhead.dev/group: left
      bulkhead.dev/policy: founding
      bulkhead.dev/seed: "true"
      controller-revision-hash: founding-68778bb48b
      statefulset.kubernetes.io/pod-name: founding-0
      topology.kubernetes.io/zone: b
    name: founding-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: founding
      uid: 4d120166-87f2-4ac4-83d9-bc355a7be33e
    resourceVersion: "532"
    uid: d8f6a408-4dbb-4126-813f-5197fd30a9c8
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: founding-0
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: founding
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-founding-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.13
    podIPs:
    - ip: 10.128.0.13
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:22Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: founding-
    generation: 1
    labels:
      app: founding
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: right
      bulkhead.dev/policy: founding
      controller-revision-hash: founding-68778bb48b
      statefulset.kubernetes.io/pod-name: founding-1
      topology.kubernetes.io/zone: c
    name: founding-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: founding
      uid: 4d120166-87f2-4ac4-83d9-bc355a7be33e
    resourceVersion: "525"
    uid: 3feba0e8-0ca8-43c4-a8ac-15736e7a8def
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: founding-1
    nodeName: upgrade-n5
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: founding
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-founding-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.11
    podIPs:
    - ip: 10.128.0.11
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: ring-
    generation: 1
    labels:
      app: ring
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/group: left
      bulkhead.dev/policy: ring
      bulkhead.dev/seed: "true"
      controller-revision-hash: ring-76c9dcbc98
      statefulset.kubernetes.io/pod-name: ring-0
      topology.kubernetes.io/zone: a
    name: ring-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: ring
      uid: fefa6e01-ba1e-4ecd-9f37-ddfbe94d5d57
    resourceVersion: "561"
    uid: 44998c9c-9f96-4a48-b4f6-1d80135d9d7b
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: ring-0
    nodeName: upgrade-n1
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: ring
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-ring-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.7
    podIPs:
    - ip: 10.128.0.7
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: ring-
    generation: 1
    labels:
      app: ring
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: right
      bulkhead.dev/policy: ring
      bulkhead.dev/seed: "true"
      controller-revision-hash: ring-76c9dcbc98
      statefulset.kubernetes.io/pod-name: ring-1
      topology.kubernetes.io/zone: c
    name: ring-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: ring
      uid: fefa6e01-ba1e-4ecd-9f37-ddfbe94d5d57
    resourceVersion: "570"
    uid: 93bf399a-3b8f-464c-9881-d0a3b4ebd544
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: ring-1
    nodeName: upgrade-n5
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: ring
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-ring-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.10
    podIPs:
    - ip: 10.128.0.10
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: ring-
    generation: 1
    labels:
      app: ring
      apps.kubernetes.io/pod-index: "2"
      bulkhead.dev/group: left
      bulkhead.dev/policy: ring
      controller-revision-hash: ring-76c9dcbc98
      statefulset.kubernetes.io/pod-name: ring-2
      topology.kubernetes.io/zone: b
    name: ring-2
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: ring
      uid: fefa6e01-ba1e-4ecd-9f37-ddfbe94d5d57
    resourceVersion: "565"
    uid: 5f47cbec-719b-44e1-a7d4-ce40e96fdf64
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: ring-2
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: ring
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-ring-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.8
    podIPs:
    - ip: 10.128.0.8
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:31Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/group: a
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-559c8cbbcf
      statefulset.kubernetes.io/pod-name: rolling-0
      topology.kubernetes.io/zone: a
    name: rolling-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "899"
    uid: 67e7afce-356b-40dc-9ed1-b981a1d0d888
  spec:
    containers:
    - image: example.com/never-pulled:2
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-0
    nodeName: upgrade-n2
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:31Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:31Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.27
    podIPs:
    - ip: 10.128.0.27
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:31Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: b
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-1
      topology.kubernetes.io/zone: b
    name: rolling-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "828"
    uid: 577a9cb8-ceae-4c56-9cf0-46ba8233ab7d
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-1
    nodeName: upgrade-n4
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.20
    podIPs:
    - ip: 10.128.0.20
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "2"
      bulkhead.dev/group: c
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-2
      topology.kubernetes.io/zone: c
    name: rolling-2
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "831"
    uid: 926fd25e-4caa-428f-a03b-52f905460ee6
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-2
    nodeName: upgrade-n6
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.19
    podIPs:
    - ip: 10.128.0.19
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:33Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "3"
      bulkhead.dev/group: a
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-559c8cbbcf
      statefulset.kubernetes.io/pod-name: rolling-3
      topology.kubernetes.io/zone: a
    name: rolling-3
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "920"
    uid: 6e34f7d4-2b23-4e27-8df4-22536b098a13
  spec:
    containers:
    - image: example.com/never-pulled:2
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-3
    nodeName: upgrade-n1
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-3
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:33Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:33Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.28
    podIPs:
    - ip: 10.128.0.28
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:33Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "4"
      bulkhead.dev/group: b
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-4
      topology.kubernetes.io/zone: b
    name: rolling-4
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "843"
    uid: 41dda717-cbba-4912-bbac-9be1081886c1
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-4
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-4
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.23
    podIPs:
    - ip: 10.128.0.23
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "5"
      bulkhead.dev/group: c
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-5
      topology.kubernetes.io/zone: c
    name: rolling-5
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "848"
    uid: e939fc60-67bd-4c76-90d2-64fe156b5443
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-5
    nodeName: upgrade-n5
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-5
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.21
    podIPs:
    - ip: 10.128.0.21
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "6"
      bulkhead.dev/group: a
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-6
      topology.kubernetes.io/zone: a
    name: rolling-6
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "852"
    uid: 2d28b27e-6884-4129-b2ba-fec67de45dc5
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-6
    nodeName: upgrade-n1
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-6
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.24
    podIPs:
    - ip: 10.128.0.24
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "7"
      bulkhead.dev/group: b
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-7
      topology.kubernetes.io/zone: b
    name: rolling-7
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "856"
    uid: 404c7324-dae7-4d21-a3e0-561a4dcefe65
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-7
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-7
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.26
    podIPs:
    - ip: 10.128.0.26
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "8"
      bulkhead.dev/group: c
      bulkhead.dev/policy: rolling
      controller-revision-hash: rolling-6f5dcb9d6b
      statefulset.kubernetes.io/pod-name: rolling-8
      topology.kubernetes.io/zone: c
    name: rolling-8
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
    resourceVersion: "860"
    uid: 778fad1b-3f27-4c10-a842-593ad20c2137
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-8
    nodeName: upgrade-n6
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: rolling
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-rolling-8
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:27Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:28Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.25
    podIPs:
    - ip: 10.128.0.25
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:27Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:23Z"
    generateName: zonal-
    generation: 1
    labels:
      app: zonal
      apps.kubernetes.io/pod-index: "0"
      bulkhead.dev/group: rack1
      bulkhead.dev/policy: zonal
      controller-revision-hash: zonal-cf4b58b8b
      statefulset.kubernetes.io/pod-name: zonal-0
      topology.kubernetes.io/zone: a
    name: zonal-0
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: zonal
      uid: 2df00e9d-415b-4f91-8f27-d0a809acf1f9
    resourceVersion: "634"
    uid: d5749c7d-739d-4d3b-ac45-c0eecc3fbd33
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: zonal-0
    nodeName: upgrade-n1
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: zonal
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-zonal-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.16
    podIPs:
    - ip: 10.128.0.16
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:23Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:23Z"
    generateName: zonal-
    generation: 1
    labels:
      app: zonal
      apps.kubernetes.io/pod-index: "1"
      bulkhead.dev/group: rack2
      bulkhead.dev/policy: zonal
      controller-revision-hash: zonal-cf4b58b8b
      statefulset.kubernetes.io/pod-name: zonal-1
      topology.kubernetes.io/zone: b
    name: zonal-1
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: zonal
      uid: 2df00e9d-415b-4f91-8f27-d0a809acf1f9
    resourceVersion: "636"
    uid: 9d0fa0ba-6cce-40c7-9ef9-93fba23536a7
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: zonal-1
    nodeName: upgrade-n4
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: zonal
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-zonal-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.17
    podIPs:
    - ip: 10.128.0.17
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:23Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: zonal-
    generation: 1
    labels:
      app: zonal
      apps.kubernetes.io/pod-index: "2"
      bulkhead.dev/group: rack1
      bulkhead.dev/policy: zonal
      bulkhead.dev/seed: "true"
      controller-revision-hash: zonal-cf4b58b8b
      statefulset.kubernetes.io/pod-name: zonal-2
      topology.kubernetes.io/zone: a
    name: zonal-2
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: zonal
      uid: 2df00e9d-415b-4f91-8f27-d0a809acf1f9
    resourceVersion: "614"
    uid: 0ade2f00-ea87-4544-be9f-ce5962b7e02c
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: zonal-2
    nodeName: upgrade-n2
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: zonal
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-zonal-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:21Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.9
    podIPs:
    - ip: 10.128.0.9
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:21Z"
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generateName: zonal-
    generation: 1
    labels:
      app: zonal
      apps.kubernetes.io/pod-index: "3"
      bulkhead.dev/group: rack2
      bulkhead.dev/policy: zonal
      bulkhead.dev/seed: "true"
      controller-revision-hash: zonal-cf4b58b8b
      statefulset.kubernetes.io/pod-name: zonal-3
      topology.kubernetes.io/zone: b
    name: zonal-3
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: zonal
      uid: 2df00e9d-415b-4f91-8f27-d0a809acf1f9
    resourceVersion: "628"
    uid: c2868460-2e1b-4800-9235-8e847ab060e3
  spec:
    containers:
    - image: example.com/never-pulled:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: zonal-3
    nodeName: upgrade-n3
    nodeSelector:
      test.bulkhead.dev/pool: upgrade
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: bulkhead
    securityContext: {}
    subdomain: zonal
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-zonal-3
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:22Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T02:49:23Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: null
    phase: Running
    podIP: 10.128.0.15
    podIPs:
    - ip: 10.128.0.15
    qosClass: BestEffort
    startTime: "2026-12-31T02:49:22Z"
policies:
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 2
    name: diskless
    namespace: upgrade
    resourceVersion: "645"
    uid: f0507c19-1742-469d-849d-942acbf8cb72
  spec:
    balance: Strict
    groups:
    - name: right
    - name: left
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    seeds:
      mode: AfterReady
      perGroup: 1
      unreadySeconds: 3600
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:20Z"
      message: no member waits
      observedGeneration: 2
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:20Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 2
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:20Z"
      message: every workload is spread evenly
      observedGeneration: 2
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: every group that has members has a seed
      observedGeneration: 2
      reason: SeedsMarked
      status: "True"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:20Z"
      message: no host holds a whole workload
      observedGeneration: 2
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: 2 of 2 members are Ready
      observedGeneration: 2
      reason: MembersReady
      status: "True"
      type: Ready
    founder:
      bound: true
      name: diskless-0
      uid: 7d1496f8-94cd-4e78-afd2-99af55bf51ef
    groups:
    - members: 1
      name: right
      nodes: 6
      ready: 1
      seeds:
      - diskless-1
      settled: 1
    - members: 1
      name: left
      nodes: 6
      ready: 1
      seeds:
      - diskless-0
      settled: 1
    members:
    - group: left
      name: diskless-0
      settled: true
      workload: StatefulSet/diskless
    - group: right
      name: diskless-1
      settled: true
      workload: StatefulSet/diskless
    observedGeneration: 2
    readyMembers: 2
    schedulerNames:
    - bulkhead
    seedSlots:
    - name: diskless-0
      uid: 7d1496f8-94cd-4e78-afd2-99af55bf51ef
    - name: diskless-1
      uid: adce358c-63b8-4a0e-8be5-c4942f53417b
    wantedMembers: 2
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 2
    name: founding
    namespace: upgrade
    resourceVersion: "646"
    uid: 65cd0188-b039-443a-8cf0-cd82d0ad371c
  spec:
    balance: Strict
    groups:
    - name: right
    - name: left
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    seeds:
      mode: AfterReady
      perGroup: 1
      unreadySeconds: 3600
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no member waits
      observedGeneration: 2
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 2
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: every workload is spread evenly
      observedGeneration: 2
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no member can be a seed yet in right
      observedGeneration: 2
      reason: SeedsMissing
      status: "False"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no host holds a whole workload
      observedGeneration: 2
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: '0 of 2 members are Ready; not Ready: founding-0, founding-1; no member
        can be a seed yet in right'
      observedGeneration: 2
      reason: MembersNotReady
      status: "False"
      type: Ready
    founder:
      bound: true
      claims: 985f0393146402efcea176407b68e1c2
      name: founding-0
      uid: d8f6a408-4dbb-4126-813f-5197fd30a9c8
    groups:
    - members: 1
      name: right
      nodes: 6
      ready: 0
      settled: 1
    - members: 1
      name: left
      nodes: 6
      ready: 0
      seeds:
      - founding-0
      settled: 1
    members:
    - group: left
      name: founding-0
      settled: true
      workload: StatefulSet/founding
    - group: right
      name: founding-1
      settled: true
      workload: StatefulSet/founding
    observedGeneration: 2
    readyMembers: 0
    schedulerNames:
    - bulkhead
    seedSlots:
    - name: founding-0
      uid: d8f6a408-4dbb-4126-813f-5197fd30a9c8
    wantedMembers: 2
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 2
    name: ring
    namespace: upgrade
    resourceVersion: "644"
    uid: 2e5c3db0-c0ad-415d-ac8e-f5dd2c1a94a0
  spec:
    balance: Strict
    groups:
    - name: right
    - name: left
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    seeds:
      mode: AfterReady
      perGroup: 1
      unreadySeconds: 3600
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no member waits
      observedGeneration: 2
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 2
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: every workload is spread evenly
      observedGeneration: 2
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: every group that has members has a seed
      observedGeneration: 2
      reason: SeedsMarked
      status: "True"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:22Z"
      message: no host holds a whole workload
      observedGeneration: 2
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: 3 of 3 members are Ready
      observedGeneration: 2
      reason: MembersReady
      status: "True"
      type: Ready
    founder:
      bound: true
      claims: 97d5f8df8e9e8af0017add24f0730448
      name: ring-0
      uid: 44998c9c-9f96-4a48-b4f6-1d80135d9d7b
    groups:
    - members: 1
      name: right
      nodes: 6
      ready: 1
      seeds:
      - ring-1
      settled: 1
    - members: 2
      name: left
      nodes: 6
      ready: 2
      seeds:
      - ring-0
      settled: 2
    members:
    - group: left
      name: ring-0
      settled: true
      workload: StatefulSet/ring
    - group: right
      name: ring-1
      settled: true
      workload: StatefulSet/ring
    - group: left
      name: ring-2
      settled: true
      workload: StatefulSet/ring
    observedGeneration: 2
    readyMembers: 3
    schedulerNames:
    - bulkhead
    seedSlots:
    - name: ring-0
      uid: 44998c9c-9f96-4a48-b4f6-1d80135d9d7b
    - name: ring-1
      uid: 93bf399a-3b8f-464c-9881-d0a3b4ebd544
    wantedMembers: 3
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:49:25Z"
    generation: 2
    name: rolling
    namespace: upgrade
    resourceVersion: "929"
    uid: e1481392-cf06-47ac-9c4b-26079eade364
  spec:
    balance: Strict
    disruption:
      maxUnavailable: 100%
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    joining: OneAtATime
    rollout: {}
    scaleIn: Even
    survive:
      keep: Majority
      topologyKey: topology.kubernetes.io/zone
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:30Z"
      message: 7 of 9 members are outdated; evicting rolling-6
      observedGeneration: 2
      reason: Progressing
      status: "False"
      type: RolledOut
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: no member waits
      observedGeneration: 2
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 2
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: every workload is spread evenly
      observedGeneration: 2
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: the policy has no seeds
      observedGeneration: 2
      reason: SeedsOff
      status: "True"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: every workload of two or more keeps a majority after the loss of any
        one topology.kubernetes.io/zone
      observedGeneration: 2
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:34Z"
      message: '8 of 9 members are Ready; not Ready: rolling-3'
      observedGeneration: 2
      reason: MembersNotReady
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T02:49:26Z"
      message: PodDisruptionBudget bulkhead-rolling lets evictions take down one group
        at a time
      observedGeneration: 2
      reason: BudgetInForce
      status: "True"
      type: Guarded
    - lastTransitionTime: "2026-12-31T02:49:34Z"
      message: 'it is the turn of group a, with at most 3 down; other groups wait
        for rolling-3: bring them back, replace a disk that is lost, or delete a pod
        by hand to go ahead at your own risk'
      observedGeneration: 2
      reason: GroupDown
      status: "False"
      type: Drainable
    disruption:
      down:
      - rolling-3
      group: a
      passes:
      - rolling-6
    groups:
    - members: 3
      name: a
      nodes: 2
      ready: 2
      settled: 3
    - members: 3
      name: b
      nodes: 2
      ready: 3
      settled: 3
    - members: 3
      name: c
      nodes: 2
      ready: 3
      settled: 3
    members:
    - group: a
      name: rolling-0
      settled: true
      workload: StatefulSet/rolling
    - group: b
      name: rolling-1
      settled: true
      workload: StatefulSet/rolling
    - group: c
      name: rolling-2
      settled: true
      workload: StatefulSet/rolling
    - group: a
      name: rolling-3
      settled: true
      workload: StatefulSet/rolling
    - group: b
      name: rolling-4
      settled: true
      workload: StatefulSet/rolling
    - group: c
      name: rolling-5
      settled: true
      workload: StatefulSet/rolling
    - group: a
      name: rolling-6
      settled: true
      workload: StatefulSet/rolling
    - group: b
      name: rolling-7
      settled: true
      workload: StatefulSet/rolling
    - group: c
      name: rolling-8
      settled: true
      workload: StatefulSet/rolling
    observedGeneration: 2
    readyMembers: 8
    rollouts:
    - batch:
      - name: rolling-6
        uid: 2d28b27e-6884-4129-b2ba-fec67de45dc5
      outdated: 7
      stableRevision: rolling-6f5dcb9d6b
      statefulSet: rolling
      updateRevision: rolling-559c8cbbcf
    schedulerNames:
    - bulkhead
    wantedMembers: 9
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    annotations:
      bulkhead.dev/default-for: StatefulSet/defaulted
    creationTimestamp: "2026-12-31T02:49:20Z"
    generation: 1
    name: statefulset-defaulted
    namespace: upgrade
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: defaulted
      uid: 1fb405d4-6e86-4976-abb4-13276ca225da
    resourceVersion: "591"
    uid: 8f2a0a79-e79e-4fb6-bfa4-93afff7ddcd6
  spec:
    balance: Strict
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    seeds:
      mode: AtBind
      perGroup: 1
      unreadySeconds: 60
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:21Z"
      message: no member waits
      observedGeneration: 1
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:21Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 1
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:21Z"
      message: every workload is spread evenly
      observedGeneration: 1
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:21Z"
      message: every group that has members has a seed
      observedGeneration: 1
      reason: SeedsMarked
      status: "True"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:21Z"
      message: no host holds a whole workload
      observedGeneration: 1
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: 3 of 3 members are Ready
      observedGeneration: 1
      reason: MembersReady
      status: "True"
      type: Ready
    groups:
    - members: 1
      name: a
      nodes: 2
      ready: 1
      seeds:
      - defaulted-0
      settled: 1
    - members: 1
      name: b
      nodes: 2
      ready: 1
      seeds:
      - defaulted-1
      settled: 1
    - members: 1
      name: c
      nodes: 2
      ready: 1
      seeds:
      - defaulted-2
      settled: 1
    members:
    - group: a
      name: defaulted-0
      settled: true
      workload: StatefulSet/defaulted
    - group: b
      name: defaulted-1
      settled: true
      workload: StatefulSet/defaulted
    - group: c
      name: defaulted-2
      settled: true
      workload: StatefulSet/defaulted
    observedGeneration: 1
    readyMembers: 3
    schedulerNames:
    - bulkhead
    seedSlots:
    - name: defaulted-0
      uid: cc25a71d-32f6-4710-b944-d8739cc8b493
    - name: defaulted-1
      uid: 5f5e3017-af97-497b-8563-ab67100c91ed
    - name: defaulted-2
      uid: 88eacb57-df51-47bf-b9c4-913a9a3ce97b
    wantedMembers: 3
- apiVersion: bulkhead.dev/v1alpha1
  kind: IsolationPolicy
  metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 2
    name: zonal
    namespace: upgrade
    resourceVersion: "642"
    uid: 52a670e5-90dd-475c-b589-6f5719cebaac
  spec:
    balance: Strict
    groups:
    - name: rack2
      zones:
      - b
    - name: rack1
      zones:
      - a
    isolation:
      mode: Required
      topologyKey: kubernetes.io/hostname
    seeds:
      mode: AtBind
      perGroup: 1
      unreadySeconds: 60
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: no member waits
      observedGeneration: 2
      reason: AllPlaced
      status: "True"
      type: Placed
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: no two groups share a kubernetes.io/hostname
      observedGeneration: 2
      reason: GroupsApart
      status: "True"
      type: Isolated
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: every workload is spread evenly
      observedGeneration: 2
      reason: Even
      status: "True"
      type: Balanced
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: every group that has members has a seed
      observedGeneration: 2
      reason: SeedsMarked
      status: "True"
      type: Seeded
    - lastTransitionTime: "2026-12-31T02:49:23Z"
      message: no host holds a whole workload
      observedGeneration: 2
      reason: Survives
      status: "True"
      type: Resilient
    - lastTransitionTime: "2026-12-31T02:49:24Z"
      message: 4 of 4 members are Ready
      observedGeneration: 2
      reason: MembersReady
      status: "True"
      type: Ready
    groups:
    - members: 2
      name: rack2
      nodes: 2
      ready: 2
      seeds:
      - zonal-3
      settled: 2
    - members: 2
      name: rack1
      nodes: 2
      ready: 2
      seeds:
      - zonal-2
      settled: 3
    members:
    - group: rack1
      name: zonal-0
      settled: true
      workload: StatefulSet/zonal
    - group: rack2
      name: zonal-1
      settled: true
      workload: StatefulSet/zonal
    - group: rack1
      name: zonal-2
      settled: true
      workload: StatefulSet/zonal
    - group: rack2
      name: zonal-3
      settled: true
      workload: StatefulSet/zonal
    - group: rack1
      name: zonal-4
      settled: true
      workload: StatefulSet/zonal
    observedGeneration: 2
    readyMembers: 4
    schedulerNames:
    - bulkhead
    seedSlots:
    - name: zonal-2
      uid: 0ade2f00-ea87-4544-be9f-ce5962b7e02c
    - name: zonal-3
      uid: c2868460-2e1b-4800-9235-8e847ab060e3
    wantedMembers: 4
statefulSets:
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generation: 1
    name: defaulted
    namespace: upgrade
    resourceVersion: "549"
    uid: 1fb405d4-6e86-4976-abb4-13276ca225da
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: defaulted
    serviceName: defaulted
    template:
      metadata:
        labels:
          app: defaulted
      spec:
        containers:
        - image: example.com/never-pulled:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 1
        partition: 0
      type: RollingUpdate
  status:
    availableReplicas: 3
    collisionCount: 0
    currentReplicas: 3
    currentRevision: defaulted-54b6495d86
    observedGeneration: 1
    readyReplicas: 3
    replicas: 3
    updateRevision: defaulted-54b6495d86
    updatedReplicas: 3
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 1
    name: diskless
    namespace: upgrade
    resourceVersion: "554"
    uid: f418183a-133c-4e2b-86cd-3bd85f1e97c6
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: diskless
    serviceName: diskless
    template:
      metadata:
        labels:
          app: diskless
          bulkhead.dev/policy: diskless
      spec:
        containers:
        - image: example.com/never-pulled:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 1
        partition: 0
      type: RollingUpdate
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: diskless-c54b4b84b
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updateRevision: diskless-c54b4b84b
    updatedReplicas: 2
- metadata:
    creationTimestamp: "2026-12-31T02:49:20Z"
    generation: 1
    name: founding
    namespace: upgrade
    resourceVersion: "360"
    uid: 4d120166-87f2-4ac4-83d9-bc355a7be33e
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: founding
    serviceName: founding
    template:
      metadata:
        labels:
          app: founding
          bulkhead.dev/policy: founding
      spec:
        containers:
        - image: example.com/never-pulled:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 1
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: zonal
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 0
    collisionCount: 0
    currentReplicas: 2
    currentRevision: founding-68778bb48b
    observedGeneration: 1
    replicas: 2
    updateRevision: founding-68778bb48b
    updatedReplicas: 2
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 1
    name: ring
    namespace: upgrade
    resourceVersion: "566"
    uid: fefa6e01-ba1e-4ecd-9f37-ddfbe94d5d57
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: ring
    serviceName: ring
    template:
      metadata:
        labels:
          app: ring
          bulkhead.dev/policy: ring
      spec:
        containers:
        - image: example.com/never-pulled:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 1
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: local
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 3
    collisionCount: 0
    currentReplicas: 3
    currentRevision: ring-76c9dcbc98
    observedGeneration: 1
    readyReplicas: 3
    replicas: 3
    updateRevision: ring-76c9dcbc98
    updatedReplicas: 3
- metadata:
    creationTimestamp: "2026-12-31T02:49:26Z"
    generation: 2
    name: rolling
    namespace: upgrade
    resourceVersion: "922"
    uid: cfd189bb-9d33-4ad5-9305-6452467c8aae
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 9
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: rolling
    serviceName: rolling
    template:
      metadata:
        labels:
          app: rolling
          bulkhead.dev/policy: rolling
      spec:
        containers:
        - image: example.com/never-pulled:2
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      type: OnDelete
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: zonal
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 8
    collisionCount: 0
    currentReplicas: 7
    currentRevision: rolling-6f5dcb9d6b
    observedGeneration: 2
    readyReplicas: 8
    replicas: 9
    updateRevision: rolling-559c8cbbcf
    updatedReplicas: 2
- metadata:
    creationTimestamp: "2026-12-31T02:49:19Z"
    generation: 2
    name: zonal
    namespace: upgrade
    resourceVersion: "637"
    uid: 2df00e9d-415b-4f91-8f27-d0a809acf1f9
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: Parallel
    replicas: 4
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: zonal
    serviceName: zonal
    template:
      metadata:
        labels:
          app: zonal
          bulkhead.dev/policy: zonal
      spec:
        containers:
        - image: example.com/never-pulled:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          test.bulkhead.dev/pool: upgrade
        restartPolicy: Always
        schedulerName: bulkhead
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 1
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: zonal
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 4
    collisionCount: 0
    currentReplicas: 4
    currentRevision: zonal-cf4b58b8b
    observedGeneration: 2
    readyReplicas: 4
    replicas: 4
    updateRevision: zonal-cf4b58b8b
    updatedReplicas: 4
volumes:
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-02cd64eb-8baa-47c8-92df-8fcd8ee67fe8
    resourceVersion: "716"
    uid: f66817ac-ab22-40f5-ab58-2a3ab11d1e10
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-1
      namespace: upgrade
      uid: 02cd64eb-8baa-47c8-92df-8fcd8ee67fe8
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-02cd64eb-8baa-47c8-92df-8fcd8ee67fe8
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:26Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-07c56cac-27c5-4d29-9552-a798ee60a28b
    resourceVersion: "777"
    uid: f0bc2369-4afb-4437-8dd8-eb14b85acce9
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-7
      namespace: upgrade
      uid: 07c56cac-27c5-4d29-9552-a798ee60a28b
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-07c56cac-27c5-4d29-9552-a798ee60a28b
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:27Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:21Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-08354817-fcbd-413e-a063-45373b92559f
    resourceVersion: "477"
    uid: b0fbbe55-25d1-4e03-ad5f-3ab7189316b1
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-zonal-4
      namespace: upgrade
      uid: 08354817-fcbd-413e-a063-45373b92559f
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-08354817-fcbd-413e-a063-45373b92559f
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-0eaee184-7df1-4d8f-abde-22ac3c2ab86a
    resourceVersion: "443"
    uid: 84729894-ac44-4146-b971-3fc95c0c76af
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-zonal-2
      namespace: upgrade
      uid: 0eaee184-7df1-4d8f-abde-22ac3c2ab86a
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-0eaee184-7df1-4d8f-abde-22ac3c2ab86a
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-17cf5d11-0e72-481e-8af9-c971514694be
    resourceVersion: "701"
    uid: 21b5e42f-0957-4793-8601-b0f2b7f26993
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-0
      namespace: upgrade
      uid: 17cf5d11-0e72-481e-8af9-c971514694be
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-17cf5d11-0e72-481e-8af9-c971514694be
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:26Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:21Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-1dd80a7c-6856-4427-bb7e-bb6ec2f483cf
    resourceVersion: "464"
    uid: 43c7b8b5-442e-4acf-acc5-d3e771f07c1b
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-ring-2
      namespace: upgrade
      uid: 1dd80a7c-6856-4427-bb7e-bb6ec2f483cf
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-1dd80a7c-6856-4427-bb7e-bb6ec2f483cf
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
            - upgrade-n3
    persistentVolumeReclaimPolicy: Delete
    storageClassName: local
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:21Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-1f5a47dd-467e-4505-8a5b-9757ab5795df
    resourceVersion: "472"
    uid: b87db206-5776-4d05-89b5-ae909a735354
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-founding-1
      namespace: upgrade
      uid: 1f5a47dd-467e-4505-8a5b-9757ab5795df
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-1f5a47dd-467e-4505-8a5b-9757ab5795df
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - c
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-2d5501c8-16d9-44bd-a879-3eb7dfaac7b4
    resourceVersion: "451"
    uid: d416b7d1-9c57-437d-9328-217fe29b2177
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-ring-1
      namespace: upgrade
      uid: 2d5501c8-16d9-44bd-a879-3eb7dfaac7b4
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-2d5501c8-16d9-44bd-a879-3eb7dfaac7b4
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
            - upgrade-n5
    persistentVolumeReclaimPolicy: Delete
    storageClassName: local
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:21Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-3d73e8b8-09d3-4915-8fe5-26e1a07adcb6
    resourceVersion: "484"
    uid: 0b2c5959-b8ad-4177-a9ff-e3548f68f2ad
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-zonal-1
      namespace: upgrade
      uid: 3d73e8b8-09d3-4915-8fe5-26e1a07adcb6
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-3d73e8b8-09d3-4915-8fe5-26e1a07adcb6
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-4740b6a1-569f-49ba-8bc9-595f22de9e91
    resourceVersion: "772"
    uid: 846ac892-151d-4daf-9bfa-1f7e1c82495c
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-3
      namespace: upgrade
      uid: 4740b6a1-569f-49ba-8bc9-595f22de9e91
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-4740b6a1-569f-49ba-8bc9-595f22de9e91
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:27Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-4850513c-b488-4ebd-9d32-abcd943f7807
    resourceVersion: "363"
    uid: be17c8f4-1f1f-4cd7-9ee8-00a69420cad4
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-zonal-0
      namespace: upgrade
      uid: 4850513c-b488-4ebd-9d32-abcd943f7807
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-4850513c-b488-4ebd-9d32-abcd943f7807
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:20Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-4e9f7ea4-a834-4bbc-8098-11ee0e905cdd
    resourceVersion: "781"
    uid: 658cff53-7cab-4504-b34c-f9de2e747294
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-6
      namespace: upgrade
      uid: 4e9f7ea4-a834-4bbc-8098-11ee0e905cdd
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-4e9f7ea4-a834-4bbc-8098-11ee0e905cdd
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - a
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:27Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-75ab7db3-c662-4438-b1bb-d62fd0d9c90e
    resourceVersion: "420"
    uid: 3d447658-f2e7-40ff-9904-ce63c1d8c46e
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-founding-0
      namespace: upgrade
      uid: 75ab7db3-c662-4438-b1bb-d62fd0d9c90e
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-75ab7db3-c662-4438-b1bb-d62fd0d9c90e
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:20Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-9d4440fe-52ba-48f2-8080-66b7e3fc75d8
    resourceVersion: "381"
    uid: b935f894-aa5a-4e55-a930-797153c9781e
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-ring-0
      namespace: upgrade
      uid: 9d4440fe-52ba-48f2-8080-66b7e3fc75d8
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-9d4440fe-52ba-48f2-8080-66b7e3fc75d8
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
            - upgrade-n1
    persistentVolumeReclaimPolicy: Delete
    storageClassName: local
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:20Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-a0fffadb-9e1f-49ea-aa8a-0844fc26acfd
    resourceVersion: "764"
    uid: c1b3d69c-595c-4604-a808-a335ad7619ba
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-4
      namespace: upgrade
      uid: a0fffadb-9e1f-49ea-aa8a-0844fc26acfd
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-a0fffadb-9e1f-49ea-aa8a-0844fc26acfd
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:27Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:21Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-ae2c6444-968c-4689-9945-f2b037036483
    resourceVersion: "493"
    uid: 308fbe15-c3ac-4ec8-b081-eb32712aa552
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-zonal-3
      namespace: upgrade
      uid: ae2c6444-968c-4689-9945-f2b037036483
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-ae2c6444-968c-4689-9945-f2b037036483
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - b
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:21Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-dfe108c0-7952-4ddf-9a0f-995a7b95c426
    resourceVersion: "786"
    uid: 5e026db8-2c45-41f4-9808-8a25b3822be5
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-8
      namespace: upgrade
      uid: dfe108c0-7952-4ddf-9a0f-995a7b95c426
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-dfe108c0-7952-4ddf-9a0f-995a7b95c426
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - c
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:27Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-eb26f18a-c499-4980-86c0-62eb7d981f66
    resourceVersion: "736"
    uid: cd360a60-d8f4-475b-88d1-b442ade8a9fb
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-2
      namespace: upgrade
      uid: eb26f18a-c499-4980-86c0-62eb7d981f66
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-eb26f18a-c499-4980-86c0-62eb7d981f66
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - c
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:26Z"
    phase: Bound
- metadata:
    annotations:
      pv.kubernetes.io/provisioned-by: disks.test.bulkhead.dev
    creationTimestamp: "2026-12-31T02:49:26Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: pvc-f08926d1-b208-48a8-8d08-f0f8650185fd
    resourceVersion: "751"
    uid: 4f3ad023-bfdf-465a-a2ae-9639c6513256
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-rolling-5
      namespace: upgrade
      uid: f08926d1-b208-48a8-8d08-f0f8650185fd
    csi:
      driver: disks.test.bulkhead.dev
      volumeHandle: pvc-f08926d1-b208-48a8-8d08-f0f8650185fd
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - c
    persistentVolumeReclaimPolicy: Delete
    storageClassName: zonal
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-31T02:49:26Z"
    phase: Bound
