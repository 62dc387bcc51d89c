package kubectl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/json"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// readProposals reads files with kubectl's own reader, and keeps the policies,
// StatefulSets and PodDisruptionBudgets. As in an apply, the last of two with one name wins.
func readProposals(files []string, namespace string, enforce bool) ([]*proposal, error) {
	infos, err := resource.NewLocalBuilder().Unstructured().
		FilenameParam(false, &resource.FilenameOptions{Filenames: files}).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}
	var proposals []*proposal
	for _, info := range infos {
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok || !planned(object) {
			continue
		}
		own := cmp.Or(object.GetNamespace(), namespace)
		if enforce && own != namespace && object.GetKind() != "PodDisruptionBudget" {
			return nil, fmt.Errorf("%s: %s %s is in namespace %q, but --namespace is %q", info.Source, object.GetKind(), object.GetName(), own, namespace)
		}
		at := slices.IndexFunc(proposals, func(p *proposal) bool { return p.namespace == own })
		if at < 0 {
			at, proposals = len(proposals), append(proposals, &proposal{namespace: own, policies: map[string][]byte{}})
		}
		if err := proposals[at].add(object); err != nil {
			return nil, fmt.Errorf("%s: %s %q: %w", info.Source, object.GetKind(), object.GetName(), err)
		}
	}
	// A budget alone is another workload's.
	return slices.DeleteFunc(proposals, func(p *proposal) bool { return len(p.policies)+len(p.sets) == 0 }), nil
}

// planned takes in a policy with a misspelt kind or group, so that it is refused and not skipped.
func planned(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	return kind.Kind == v1alpha1.Kind || kind.Group == v1alpha1.GroupName ||
		kind.Kind == "StatefulSet" && kind.Group == appsv1.GroupName || kind.Kind == "PodDisruptionBudget" && kind.Group == policyv1.GroupName
}

func (p *proposal) add(object *unstructured.Unstructured) error {
	if object.GetName() == "" {
		return errors.New("metadata.name is required")
	}
	document, err := object.MarshalJSON()
	switch {
	case err != nil:
		return err
	case object.GetKind() == "StatefulSet":
		return p.addSet(document)
	case object.GetKind() == "PodDisruptionBudget":
		var pdb policyv1.PodDisruptionBudget
		err := json.UnmarshalCaseSensitivePreserveInts(document, &pdb)
		p.budgets = append(p.budgets, pdb)
		return err
	}
	p.policies[object.GetName()] = document
	return nil
}

func (p *proposal) addSet(document []byte) error {
	var set appsv1.StatefulSet
	if strict, err := json.UnmarshalStrict(document, &set); err != nil || len(strict) > 0 {
		return errors.Join(append(strict, err)...)
	}
	set.Spec.Replicas = cmp.Or(set.Spec.Replicas, new(int32(1)))
	switch replicas := *set.Spec.Replicas; {
	case replicas < 0:
		return errors.New("spec.replicas is negative")
	case replicas > v1alpha1.MaxLastingMembers && set.Spec.Template.Labels[v1alpha1.LabelPolicy] != "":
		// Placement does not look at the ordinals past the limit, so the plan would seem whole.
		return fmt.Errorf("spec.replicas is past a policy's limit of %d lasting members", v1alpha1.MaxLastingMembers)
	}
	set.Namespace = p.namespace
	p.sets = append(p.sets, set)
	return nil
}
