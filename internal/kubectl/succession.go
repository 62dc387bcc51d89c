package kubectl

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// succession foresees what the scheduler will do with one namespace's seeds.
type succession struct {
	world
	// claimsHidden is true if the user may not list claims.
	claimsHidden bool
}

// prospect is what will become of a seed on a node in maintenance.
type prospect struct {
	// stays is true if waiting will not take the mark away.
	stays bool
	// covered is true if its policy has a Ready seed on another node, which is in service.
	covered    bool
	node, text string
}

// prospectsOn returns the prospects of some nodes' seeds, by namespace/name.
func (s *succession) prospectsOn(nodes sets.Set[string]) map[string]prospect {
	byPolicy := map[index.Key][]*corev1.Pod{}
	for i := range s.Pods {
		if pod := &s.Pods[i]; nodes.Has(pod.Spec.NodeName) && pod.Labels[v1alpha1.LabelSeed] == "true" && !index.Finished(pod) {
			key := index.Key{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.LabelPolicy]}
			byPolicy[key] = append(byPolicy[key], pod)
		}
	}
	x, prospects := s.load(), map[string]prospect{}
	for key, pods := range byPolicy {
		step := x.DecideSeeds(key)
		if step == nil {
			for _, pod := range pods {
				prospects[pod.Namespace+"/"+pod.Name] = prospect{stays: true, node: pod.Spec.NodeName, text: s.whyUndecided(key.Name)}
			}
			continue
		}
		f := s.playOut(step.Input)
		covered := slices.ContainsFunc(step.Input.Members, func(m seeds.Member) bool {
			return m.Marked && m.Ready && !m.Terminating && !m.Maintenance && !nodes.Has(step.Plan.Member(m.Name).Node)
		})
		for _, pod := range pods {
			p := f.prospectOf(pod.Name, key.Name)
			p.node, p.covered = pod.Spec.NodeName, covered
			prospects[pod.Namespace+"/"+pod.Name] = p
		}
	}
	return prospects
}

func (s *succession) whyUndecided(policy string) string {
	if policyNamed(s.Policies, policy) == nil {
		return fmt.Sprintf("stays a seed: its policy %q does not exist", policy)
	}
	return fmt.Sprintf("stays a seed: its policy %q cannot be read", policy)
}

// forecast is one policy's members once the scheduler has nothing left to do.
type forecast struct {
	spec    *v1alpha1.Seeds
	members map[string]*seeds.Member
	// unmarked holds why each seed lost its mark.
	unmarked map[string]seeds.Reason
}

// maxSeedSteps is well above the two steps of a hand-over.
const maxSeedSteps = 8

// playOut carries out the scheduler's decisions in memory.
func (s *succession) playOut(in seeds.Input) *forecast {
	in.Members = slices.Clone(in.Members)
	f := &forecast{spec: in.Spec, members: map[string]*seeds.Member{}, unmarked: map[string]seeds.Reason{}}
	for i := range in.Members {
		m := &in.Members[i]
		f.members[m.Name] = m
		if s.claimsHidden && m.Marked {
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
			if m := f.members[change.Name]; m != nil && m.UID == change.UID {
				m.Marked, f.unmarked[m.Name] = false, change.Reason
			}
		}
		for _, change := range decision.Mark {
			f.members[change.Name].Marked = true
		}
	}
	return f
}

func (f *forecast) prospectOf(name, policy string) prospect {
	m, p := f.members[name], prospect{}
	switch p.stays = m.Marked; {
	case !p.stays && f.spec == nil:
		p.text = fmt.Sprintf("is losing its mark: policy %q has no seeds", policy)
	case !p.stays && f.hasSeed(m.Group):
		p.text = fmt.Sprintf("is handing over in group %q", m.Group)
	case !p.stays:
		p.text = fmt.Sprintf("is losing its mark: %s", f.unmarked[name])
	case m.Group == "":
		p.text = "stays a seed: it has no group"
	case slices.Contains(f.spec.Always, v1alpha1.PodName(name)):
		p.text = fmt.Sprintf("stays a seed: policy %q names it in seeds.always", policy)
	case !m.Maintenance:
		p.text = fmt.Sprintf("stays a seed: policy %q does not list the node's labels in maintenanceLabels", policy)
	default:
		p.text = fmt.Sprintf("has no successor: group %q has no other Ready member outside maintenance that could become a seed", m.Group)
	}
	return p
}

func (f *forecast) hasSeed(group string) bool {
	for _, m := range f.members {
		if m.Marked && m.Stage == seeds.Running && m.Group == group {
			return true
		}
	}
	return false
}
