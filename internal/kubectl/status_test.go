package kubectl

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/test/sketch"
)

// tenantSurvey is what a user sees who may list only pods and policies.
func tenantSurvey(t *testing.T, policy string, pods ...corev1.Pod) *survey {
	return &survey{World: forecast.World{Policies: sketch.Stored(t, policy), Pods: pods}, setsHidden: true}
}

func TestStatusText(t *testing.T) {
	for _, tc := range []struct {
		name, policy string
		pods         []corev1.Pod
		want         string
	}{{
		name:   "groups come in policy order, and a branch is named once",
		policy: "status: {groups: [{name: west}, {name: east}]}",
		pods: []corev1.Pod{
			sketch.Pod(10, sketch.Running("a1", "west")), sketch.Pod(1, sketch.Running("c1", "east"), sketch.Seed),
			sketch.Pod(2, sketch.Running("a1", "west"), sketch.Seed), sketch.Pod(3, sketch.Running("b1", "west")), sketch.Pod(4, sketch.Running("a2", "west")),
		},
		want: `
ns/db is healthy: 5 of 5 pods Ready in 2 groups, 2 seeds, 0 waiting

GROUP  ZONE  NODE  POD    STATE  SEED
west   a     a1    db-2   Ready  seed
                   db-10  Ready
             a2    db-4   Ready
       b     b1    db-3   Ready
east   c     c1    db-1   Ready  seed

Survival:
  StatefulSet/db: losing zone a would leave 2 of 5 members, 2 of 2 groups
  StatefulSet/db: losing host a1 would leave 3 of 5 members, 2 of 2 groups
`,
	}, {
		name: "every state, with each reason once and no trust in an unbound pod's labels",
		policy: `status:
  groups: [{name: a}, {name: b}]
  members: [{name: db-2, group: a}, {name: db-5, group: a}]
  conditions:
  - {type: Placed, status: "False", reason: MembersWaiting, message: three wait}
  - {type: Isolated, status: "True"}`,
		pods: []corev1.Pod{
			sketch.Pod(0, sketch.Running("a1", "a"), sketch.Unready), sketch.Pod(1, sketch.Running("a1", "a"), sketch.Terminating),
			sketch.Pod(2, sketch.Waiting("no room"), sketch.Seed), sketch.Pod(3, sketch.Waiting("no room preemption: not helpful")), sketch.Pod(4), sketch.Pod(5, sketch.Running("a1", "a"), sketch.Failed),
		},
		want: `
ns/db needs attention: 0 of 5 pods Ready in 2 groups, 0 seeds, 3 waiting, 1 absent
  Placed is False (MembersWaiting): three wait

GROUP  ZONE  NODE  POD   STATE        SEED
a      a     a1    db-0  Unready
                   db-1  Terminating
       -     -     db-2  Waiting
                   db-5  Absent
b      -     -     -     No members
-      -     -     db-3  Waiting
                   db-4  Waiting

Waiting:
  db-2, db-3: no room
  db-4: scheduler "bulkhead" has not tried it yet

Survival:
  StatefulSet/db: losing zone a would leave 0 of 4 members, 0 of 1 groups (3 without a node)
  StatefulSet/db: losing host a1 would leave 0 of 4 members, 0 of 1 groups (3 without a node)
`,
	}, {
		name:   "a wanted member without a pod is not healthy",
		policy: "status: {groups: [{name: a, members: 2}], members: [{name: db-0, group: a}, {name: db-1, group: a}]}",
		pods:   []corev1.Pod{sketch.Pod(0, sketch.Running("a1", "a"))},
		want: `
ns/db needs attention: 1 of 1 pod Ready in 1 group, 0 seeds, 0 waiting, 1 absent
  No pod names the policy for 1 of its 2 wanted members.

GROUP  ZONE  NODE  POD   STATE   SEED
a      a     a1    db-0  Ready
       -     -     db-1  Absent
`,
	}, {
		name: "whose turn it is, and a rollout under way, are no problems",
		policy: `status:
  groups: [{name: a}]
  disruption: {group: a, down: [db-0], passes: [db-1]}
  rollouts: [{statefulSet: db, updateRevision: db-v2, outdated: 1, batch: [{name: db-1, uid: db-1}]}]
  conditions:
  - {type: Drainable, status: "False", reason: GroupDown, message: a is down}
  - {type: RolledOut, status: "False", reason: Progressing, message: one to go}`,
		pods: []corev1.Pod{sketch.Pod(0, sketch.Running("a1", "a"), sketch.Unready), sketch.Pod(1, sketch.Running("a1", "a"))},
		want: `
ns/db needs attention: 1 of 2 pods Ready in 1 group, 0 seeds, 0 waiting

GROUP  ZONE  NODE  POD   STATE    SEED
a      a     a1    db-0  Unready
                   db-1  Ready

Survival:
  StatefulSet/db: losing zone a would leave 0 of 2 members, 0 of 1 groups
  StatefulSet/db: losing host a1 would leave 0 of 2 members, 0 of 1 groups

Evictions:
  It is the turn of group "a", and the others must wait.
  Down: db-0
  May be evicted too: db-1
  GroupDown: a is down

Rollout:
  StatefulSet/db: revision db-v2, 1 outdated, in the batch: db-1
  Progressing: one to go
`,
	}, {
		name: "two groups that are down are a problem",
		policy: `status:
  disruption: {down: [db-0, db-1]}
  conditions: [{type: Drainable, status: "False", reason: SeveralGroupsDown, message: a and b}]`,
		want: `
ns/db needs attention: it has no members
  Drainable is False (SeveralGroupsDown): a and b

Evictions:
  It is no group's turn, until the members that are down return.
  Down: db-0, db-1
`,
	}, {
		name: "a StatefulSet that is split between policies allows only drains",
		policy: `status:
  disruption: {}
  conditions: [{type: Drainable, status: "True", reason: Split}]`,
		want: `
ns/db is healthy: it has no members

Evictions:
  Of the pods that still name this policy, any group may be drained next. None can be evicted from a node that is not draining.
`,
	}, {
		name:   "a stale status is not healthy",
		policy: "metadata: {generation: 2}\nstatus: {observedGeneration: 1}",
		want: `
ns/db needs attention: it has no members
  The scheduler has not reported on the current spec. Is it running?
`,
	}, {
		name:   "pods that name a missing policy are shown, with control characters escaped",
		policy: "metadata: {name: other}",
		pods:   []corev1.Pod{sketch.Pod(0, sketch.Waiting("a\x1b[2J\nb\u202e\u009b\tc"))},
		want: `
ns/db needs attention: 0 of 1 pod Ready in 0 groups, 0 seeds, 1 waiting
  Pods name this policy, but it does not exist.

GROUP  ZONE  NODE  POD   STATE    SEED
-      -     -     db-0  Waiting

Waiting:
  db-0: a\x1b[2J\nb\u202e\u009b\tc

ns/other is healthy: it has no members
`,
	}, {
		name:   "a policy from a profile shows its workload's unlabelled pods",
		policy: "metadata: {name: statefulset-db, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}",
		pods:   []corev1.Pod{sketch.Pod(0, sketch.Unlabelled, sketch.Waiting("no room"))},
		want: `
ns/statefulset-db needs attention: 0 of 1 pod Ready in 0 groups, 0 seeds, 1 waiting

GROUP  ZONE  NODE  POD   STATE    SEED
-      -     -     db-0  Waiting

Waiting:
  db-0: no room
`,
	}, {
		name:   "one that a workload merely owns does not",
		policy: "metadata: {ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}",
		pods:   []corev1.Pod{sketch.Pod(0, sketch.Unlabelled, sketch.Waiting("no room"))},
		want: `
ns/db is healthy: it has no members
`,
	}, {
		name:   "an unreadable spec is a problem, and entries that the scheduler ignores are left out",
		policy: "spec: {stableNames: 3}\nstatus: {members: [{name: db-0, group: a}, {name: db-0, group: b}, {name: No Pod, group: a}]}",
		want: `
ns/db needs attention: 0 of 0 pods Ready in 0 groups, 0 seeds, 0 waiting, 1 absent
  It cannot be read: unrecognized type: bool

GROUP  ZONE  NODE  POD   STATE   SEED
a      -     -     db-0  Absent
`,
	}} {
		t.Run(tc.name, func(t *testing.T) {
			wantOutput(t, "", tenantSurvey(t, tc.policy, tc.pods...).reports(), tc.want)
		})
	}
}

func TestStatusForScripts(t *testing.T) {
	s := tenantSurvey(t, "status: {groups: [{name: a, nodes: 1}]}", sketch.Pod(0, sketch.Running("a1", "a"), sketch.Seed))
	wantOutput(t, "yaml", s.reports(), `
policies:
- groups:
  - members: 0
    name: a
    nodes: 1
    ready: 0
    settled: 0
  healthy: true
  members:
  - group: a
    name: db-0
    node: a1
    seed: true
    state: Ready
    zone: a
  name: db
  namespace: ns
  ready: false
`)
	wantOutput(t, "json", (&survey{}).reports(), "\n{\n  \"policies\": []\n}\n")
}
