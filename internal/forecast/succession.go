package forecast

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Prospect is what will become of a seed on a node in maintenance.
type Prospect struct {
	// Stays is true if waiting will not take the mark away.
	Stays bool
	// Covered is true if its policy has a Ready seed on another node, which is in service.
	Covered    bool
	Node, Text string
}

// Prospects foresees what will become of some nodes' seeds, by namespace/name.
// claimsHidden says that the world lacks its claims, which the user may not list.
func (w *World) Prospects(nodes sets.Set[string], claimsHidden bool) map[string]Prospect {
	byPolicy := map[index.Key][]*corev1.Pod{}
	for i := range w.Pods {
		if pod := &w.Pods[i]; nodes.Has(pod.Spec.NodeName) && facts.PodOf(pod, "").Seed() && !index.Finished(pod) {
			key := index.Key{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.LabelPolicy]}
			byPolicy[key] = append(byPolicy[key], pod)
		}
	}
	x, prospects := w.Index(), map[string]Prospect{}
	for key, pods := range byPolicy {
		snapshot := x.Deal(key)
		if !snapshot.Planned() {
			for _, pod := range pods {
				prospects[pod.Namespace+"/"+pod.Name] = Prospect{Stays: true, Node: pod.Spec.NodeName, Text: w.whyUndecided(key.Name)}
			}
			continue
		}
		in := snapshot.Seeds(time.Now()).Input()
		s := playOut(in, claimsHidden)
		covered := slices.ContainsFunc(in.Members, func(m seeds.Member) bool {
			return m.Marked && m.State == facts.Up && !m.Maintenance && !nodes.Has(snapshot.Plan.Member(m.Name).Node)
		})
		for _, pod := range pods {
			p := s.prospectOf(pod.Name, key.Name)
			p.Node, p.Covered = pod.Spec.NodeName, covered
			prospects[pod.Namespace+"/"+pod.Name] = p
		}
	}
	return prospects
}

func (w *World) whyUndecided(policy string) string {
	if !slices.ContainsFunc(w.Policies, func(p *policies.Stored) bool { return p.Name == policy }) {
		return fmt.Sprintf("stays a seed: its policy %q does not exist", policy)
	}
	return fmt.Sprintf("stays a seed: its policy %q cannot be read", policy)
}

// succession is one policy's members once the scheduler has nothing left to do.
type succession struct {
	spec    *v1alpha1.Seeds
	members map[string]*seeds.Member
	// unmarked holds why each seed lost its mark.
	unmarked map[string]seeds.Reason
}

// maxSeedSteps is well above the two steps of a hand-over.
const maxSeedSteps = 8

// playOut carries out the scheduler's decisions in memory.
func playOut(in seeds.Input, claimsHidden bool) *succession {
	in.Members = slices.Clone(in.Members)
	s := &succession{spec: in.Spec, members: map[string]*seeds.Member{}, unmarked: map[string]seeds.Reason{}}
	for i := range in.Members {
		m := &in.Members[i]
		s.members[m.Name] = m
		if claimsHidden && m.Marked {
			// The scheduler sees the claims, and has let it keep the mark.
			m.Data = seeds.Whole
		}
	}
	for range maxSeedSteps {
		decision := seeds.Decide(in)
		if len(decision.Unmark)+len(decision.Mark) == 0 {
			break
		}
		in.Slots, in.Founder = decision.Slots, decision.Founder
		for _, change := range decision.Unmark {
			if m := s.members[change.Name]; m != nil && m.UID == change.UID {
				m.Marked, s.unmarked[m.Name] = false, change.Reason
			}
		}
		for _, change := range decision.Mark {
			s.members[change.Name].Marked = true
		}
	}
	return s
}

func (s *succession) prospectOf(name, policy string) Prospect {
	m, p := s.members[name], Prospect{}
	switch p.Stays = m.Marked; {
	case !p.Stays && s.spec == nil:
		p.Text = fmt.Sprintf("is losing its mark: policy %q has no seeds", policy)
	case !p.Stays && s.hasSeed(m.Group):
		p.Text = fmt.Sprintf("is handing over in group %q", m.Group)
	case !p.Stays:
		p.Text = fmt.Sprintf("is losing its mark: %s", s.unmarked[name])
	case m.Group == "":
		p.Text = "stays a seed: it has no group"
	case slices.Contains(s.spec.Always, v1alpha1.PodName(name)):
		p.Text = fmt.Sprintf("stays a seed: policy %q names it in seeds.always", policy)
	case !m.Maintenance:
		p.Text = fmt.Sprintf("stays a seed: policy %q does not list the node's labels in maintenanceLabels", policy)
	default:
		p.Text = fmt.Sprintf("has no successor: group %q has no other Ready member outside maintenance that could become a seed", m.Group)
	}
	return p
}

func (s *succession) hasSeed(group string) bool {
	for _, m := range s.members {
		if m.Marked && m.Stage == seeds.Running && m.Group == group {
			return true
		}
	}
	return false
}
