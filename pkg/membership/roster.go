package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

const (
	// forgetAfter is how long an entry outlives its pod and claims, so that a
	// member whose disk is being replaced comes back to its group.
	forgetAfter = 5 * time.Minute
	// writeTimeout bounds how long one request can hold up a policy's binds.
	writeTimeout = 15 * time.Second
)

// ErrStale means that a decision was made on facts that have since changed.
// The change itself brings another try.
var ErrStale = errors.New("the policy or a member changed meanwhile")

// holds reports whether the stored roster is known to have the member in the group.
func (p *policy) holds(name, group string) bool {
	entry := p.stored.entries[name]
	return !p.uncertain && entry != nil && entry.Group == group
}

// settle fixes a lasting member's entry in memory. The next write stores it.
func (p *policy) settle(m *placement.Member, group string) {
	if !m.Lasting {
		return
	}
	entry := v1alpha1.Member{Name: m.Name, Group: group, Workload: string(m.Workload), Settled: true}
	if i := slices.IndexFunc(p.roster, func(e v1alpha1.Member) bool { return e.Name == m.Name }); i >= 0 {
		p.roster[i] = entry
	} else {
		p.roster = append(p.roster, entry)
	}
}

// edit changes a copy of the stored status, under the index's lock, and says
// whether that calls for a write. It must replace slices, not alter them.
type edit func(p *policy, status *v1alpha1.IsolationPolicyStatus) (write bool, err error)

// store is the one path to a policy's status. Every write takes the whole
// roster along, so those who queue behind it usually find nothing left to do.
func (x *Index) store(ctx context.Context, key Key, change edit) error {
	x.mu.Lock()
	p := x.lookup(key)
	x.mu.Unlock()
	if p == nil {
		return ErrStale
	}
	if err := p.writing.take(ctx); err != nil {
		return err
	}
	defer p.writing.give()
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	client := x.policyClient.Namespace(key.Namespace)

	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		next, err := x.nextVersion(p, change)
		if next == nil {
			return err
		}
		body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(next)
		if err != nil {
			return err
		}
		written, err := client.UpdateStatus(ctx, &unstructured.Unstructured{Object: body}, metav1.UpdateOptions{})
		if err == nil {
			x.observePolicy(p, written, true)
			return nil
		}
		x.mu.Lock()
		p.uncertain = true
		x.mu.Unlock()
		if apierrors.IsConflict(err) {
			if live, err := client.Get(ctx, key.Name, metav1.GetOptions{}); err == nil {
				x.observePolicy(p, live, false)
			}
		}
		return fmt.Errorf("writing the status of policy %q: %w", key.Name, err)
	})
}

// nextVersion returns the policy to write, or nil if there is no need.
func (x *Index) nextVersion(p *policy, change edit) (*v1alpha1.IsolationPolicy, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if p.stored == nil {
		return nil, ErrStale
	}
	if p.stored.opaque {
		return nil, fmt.Errorf("the status of policy %q cannot be read: %w", p.key.Name, p.stored.invalid)
	}
	status := p.stored.Status
	if write, err := change(p, &status); err != nil || !write {
		return nil, err
	}
	if p.usable() {
		plan := x.currentPlan(p)
		status.Members, status.Groups = slices.Clone(p.roster), groupStatuses(plan)
	}
	return &v1alpha1.IsolationPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion().String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.key.Namespace, Name: p.key.Name, UID: p.stored.UID, ResourceVersion: p.stored.ResourceVersion,
		},
		Status: status,
	}, nil
}

func (x *Index) observePolicy(p *policy, raw *unstructured.Unstructured, written bool) {
	next := decodePolicy(raw)
	x.mu.Lock()
	defer x.mu.Unlock()
	if p.stored != nil && p.stored.UID == next.UID {
		p.uncertain = p.uncertain && !written
		x.putPolicy(next)
	}
}

// maxListedSeeds is the schema's bound on one group's seeds in the status.
const maxListedSeeds = 128

// groupStatuses goes out with every write, because the CRD's rules read the
// settled counts to refuse the removal of a group.
func groupStatuses(plan *placement.Plan) []v1alpha1.GroupStatus {
	groups := make([]v1alpha1.GroupStatus, min(len(plan.Groups), v1alpha1.MaxGroups))
	byName := make(map[string]*v1alpha1.GroupStatus, len(groups))
	for i := range groups {
		groups[i] = v1alpha1.GroupStatus{Name: plan.Groups[i].Name, Nodes: int32(plan.Groups[i].Nodes())}
		byName[groups[i].Name] = &groups[i]
	}
	for _, m := range plan.Members {
		if g := byName[m.Recorded]; g != nil && m.Lasting && m.Settled {
			g.Settled++
		}
		g := byName[m.Group]
		if g == nil || !m.Wanted && !m.Running() {
			continue
		}
		g.Members++
		if m.Running() && m.Pod.Ready {
			g.Ready++
		}
		if m.Enrolled && m.Running() && m.Pod.Seed() && len(g.Seeds) < maxListedSeeds {
			g.Seeds = append(g.Seeds, m.Name)
		}
	}
	return groups
}

// StoreGroups returns once the stored roster has each member in its group.
func (x *Index) StoreGroups(ctx context.Context, key Key, members []*placement.Member) error {
	return x.store(ctx, key, func(p *policy, _ *v1alpha1.IsolationPolicyStatus) (bool, error) {
		if !p.usable() {
			return false, ErrStale
		}
		plan, write := x.currentPlan(p), false
		for _, m := range members {
			now := plan.Member(m.Name)
			if now == nil || now.Group != m.Group || now.Wait != "" {
				return false, ErrStale
			}
			write = write || now.Lasting && now.Recorded != "" && !p.holds(now.Name, now.Recorded)
		}
		return write, nil
	})
}

// StoreStatus stores the roster, the groups and the conditions that report
// returns for the latest view, if any of them has changed.
func (x *Index) StoreStatus(ctx context.Context, key Key, report func(*View) []metav1.Condition) error {
	return x.store(ctx, key, func(p *policy, status *v1alpha1.IsolationPolicyStatus) (bool, error) {
		view := x.view(p)
		status.ObservedGeneration, status.Conditions = p.stored.Generation, report(view)
		if view.Plan != nil {
			status.Members, status.Groups = p.roster, groupStatuses(view.Plan)
		}
		old := &p.stored.Status
		return p.uncertain || status.ObservedGeneration != old.ObservedGeneration || !slices.Equal(status.Members, old.Members) ||
			!equality.Semantic.DeepEqual(status.Groups, old.Groups) || !equality.Semantic.DeepEqual(status.Conditions, old.Conditions), nil
	})
}

// Sweep drops the entries whose pod and claims have been gone for some
// minutes. It returns how long to wait for the next one, or 0.
func (x *Index) Sweep(key Key) (next time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.lookup(key)
	if p == nil || !p.usable() {
		return 0
	}
	now, goneSince := x.clock.Now(), map[string]time.Time{}
	for _, m := range x.currentPlan(p).Members {
		if !m.Gone() {
			continue
		}
		since, known := p.goneSince[m.Name]
		if !known {
			since = now
		}
		if left := forgetAfter - now.Sub(since); left > 0 {
			goneSince[m.Name] = since
			if next == 0 || left < next {
				next = left
			}
			continue
		}
		p.roster = slices.DeleteFunc(p.roster, func(entry v1alpha1.Member) bool { return entry.Name == m.Name })
		x.revise(p)
	}
	p.goneSince = goneSince
	return next
}
