package index

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// checkChanged tells the policies that have a check which selects any of these versions of a pod.
func (x *Index) checkChanged(ns *namespace, versions ...*corev1.Pod) {
	for _, p := range ns.policies {
		if slices.ContainsFunc(versions, p.isCheck) {
			x.onChange(p.key, ChecksChanged)
		}
	}
}

func (p *policy) isCheck(pod *corev1.Pod) bool {
	return p.stored != nil && p.stored.Spec.Disruption.IsCheck(pod.Labels)
}

// CheckPods returns the pods that any of a policy's checks selects, in order of name.
func (x *Index) CheckPods(key Key) (pods []*facts.Pod) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil || p.stored == nil || p.stored.Spec.Disruption == nil || len(p.stored.Spec.Disruption.Checks) == 0 {
		return nil
	}
	for _, e := range p.ns.pods {
		if p.isCheck(e.pod) {
			pods = append(pods, e.facts())
		}
	}
	slices.SortFunc(pods, func(a, b *facts.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}
