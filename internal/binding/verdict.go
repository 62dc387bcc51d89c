package binding

import (
	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// verdict is what PreFilter finds for a member.
type verdict struct {
	*index.Candidate
	// wait says why no node can take the member. options is then nil.
	wait    facts.Wait
	options *placement.Options
}

// judge finds the nodes that a pod may take. A nil room skips the checks that need it.
func (s *Attempts) judge(c *index.Candidate, room capacity.Room) verdict {
	v := verdict{Candidate: c, wait: s.whyNoAttempt(c)}
	if !v.wait.Waits() {
		var why string
		if v.options, why = c.Plan.Options(c.Member, room); why != "" {
			v.wait = facts.Wait{Reason: facts.WaitNode, Message: why}
		}
	}
	return v
}

// whyNoAttempt returns the reasons to wait that do not depend on the nodes.
func (s *Attempts) whyNoAttempt(c *index.Candidate) facts.Wait {
	switch {
	case c.Problem != "":
		return facts.Wait{Reason: facts.WaitPolicy, Message: c.Problem}
	case c.Member.Wait != "":
		return facts.Wait{Reason: facts.WaitGroup, Message: c.Member.Wait}
	}
	// The stock filters will read the queue's version of the pod, so the tolerations must be on that one.
	if missing := c.Plan.MissingTolerations(c.Pod); len(missing) > 0 {
		if refusal := s.index.Profile(c.Pod).Refusal(missing); refusal != "" {
			return facts.Wait{Reason: facts.WaitProfile, Message: refusal}
		}
		return facts.Because(facts.WaitTolerations, "adding the tolerations of nodePlacement to the pod")
	}
	if wait := s.Gate.waitInQueue(c.Policy, &c.Member.Member); wait.Waits() {
		return wait
	}
	return s.joinWait(c.Policy, c.Plan.Policy, c.Pod.Name)
}

// joinWait says why a member must let another join first. It rests only on
// objects and reservations, so a new leader finds the same joiner.
func (s *Attempts) joinWait(key index.Key, policy *v1alpha1.IsolationPolicy, name string) facts.Wait {
	if policy.Spec.Joining != v1alpha1.JoiningOneAtATime {
		return facts.Wait{}
	}
	snapshot := s.index.Deal(key)
	if !snapshot.Planned() {
		return facts.Wait{}
	}
	why := s.waiting.joinWaits(snapshot, s.index.SchedulerNames())[name]
	if why == "" {
		return facts.Wait{}
	}
	return facts.Wait{Reason: facts.WaitJoin, Message: why}
}
