package apiwriter

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// statusTimeout bounds how long a policy's binds wait for its status, in the
// queue and in the request together.
const statusTimeout = 15 * time.Second

// CreatePolicy creates a policy, unless one of that name exists.
func (w *Writer) CreatePolicy(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	if _, err := w.policies.Create(ctx, policy); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// Disown takes a default policy's workload off its owners, and names it in an annotation.
func (w *Writer) Disown(ctx context.Context, policy *v1alpha1.IsolationPolicy, family facts.Workload) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	patch := mergePatch{Metadata: ifUnchanged(policy)}
	patch.Metadata.Annotations = setOrRemove(map[string]string{v1alpha1.AnnotationDefaultFor: string(family)})
	patch.Metadata.OwnerReferences = slices.DeleteFunc(slices.Clone(policy.OwnerReferences),
		func(owner metav1.OwnerReference) bool { return ptr.Deref(owner.Controller, false) })
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	written, err := w.policies.Patch(ctx, index.Key{Namespace: policy.Namespace, Name: policy.Name}, body, metav1.PatchOptions{})
	if err == nil {
		w.index.ObservePolicy(&policies.Stored{IsolationPolicy: policy}, written)
	}
	return err
}

// StoreEntry returns once the stored roster has a reserved member in its group.
func (w *Writer) StoreEntry(ctx context.Context, r *index.Reservation) error {
	return w.storeStatus(ctx, r.Policy, func() (*index.StatusDraft, error) { return w.index.DraftEntry(r) })
}

// StoreGroups returns once the stored roster has each member in its group.
func (w *Writer) StoreGroups(ctx context.Context, key index.Key, members []*placement.Member) error {
	return w.storeStatus(ctx, key, func() (*index.StatusDraft, error) { return w.index.DraftGroups(key, members) })
}

// StoreSeeds returns once the stored status has these slots and this founder. It
// fails if the spec, slots or founder are no longer those that they were decided on.
func (w *Writer) StoreSeeds(ctx context.Context, base *policies.Stored, slots []v1alpha1.SeedSlot, founder *v1alpha1.Founder) error {
	key := index.Key{Namespace: base.Namespace, Name: base.Name}
	return w.storeStatus(ctx, key, func() (*index.StatusDraft, error) {
		draft, err := w.index.DraftStatus(key)
		switch {
		case err != nil:
			return nil, err
		case !draft.Policy.SameSpec(base) || !draft.Policy.HasSeeds(base.Status.SeedSlots, base.Status.Founder):
			return nil, index.ErrStale
		case !draft.Uncertain && base.HasSeeds(slots, founder):
			return nil, nil
		}
		draft.Status.SeedSlots, draft.Status.Founder = slots, founder
		return draft, nil
	})
}

// StoreStatus stores the status as edit leaves it, if that differs from the
// stored one. edit runs outside the index's lock, and may run again.
func (w *Writer) StoreStatus(ctx context.Context, key index.Key, edit func(*index.Snapshot, *v1alpha1.IsolationPolicyStatus)) error {
	return w.storeStatus(ctx, key, func() (*index.StatusDraft, error) {
		draft, err := w.index.DraftStatus(key)
		if err != nil {
			return nil, err
		}
		edit(draft.Snapshot, &draft.Status)
		countGroups(draft)
		if !draft.Uncertain && sameStatus(draft.Status, draft.Policy.Status) {
			return nil, nil
		}
		return draft, nil
	})
}

func sameStatus(a, b v1alpha1.IsolationPolicyStatus) bool {
	// The roster is long, and reflection is slow.
	sameRoster := slices.Equal(a.Members, b.Members)
	a.Members, b.Members = nil, nil
	return sameRoster && equality.Semantic.DeepEqual(a, b)
}

// countGroups goes with every write, because the CRD's rules read the settled
// counts to refuse the removal of a group.
func countGroups(draft *index.StatusDraft) {
	if draft.Plan != nil {
		draft.Status.Groups = health.Groups(draft.Plan)
	}
}

// storeStatus is the one path to a policy's status. It drafts only when its
// turn has come, so that the draft holds all that happened meanwhile.
func (w *Writer) storeStatus(ctx context.Context, key index.Key, prepare func() (*index.StatusDraft, error)) error {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	release, err := w.statusWrites.Acquire(ctx, key)
	if err != nil {
		return fmt.Errorf("writing the status of policy %q: an earlier write is still under way: %w", key.Name, err)
	}
	defer release()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		draft, err := prepare()
		if draft == nil {
			return err
		}
		if err := w.writeDraft(ctx, key, draft); err != nil {
			return fmt.Errorf("writing the status of policy %q: %w", key.Name, err)
		}
		return nil
	})
}

func (w *Writer) writeDraft(ctx context.Context, key index.Key, draft *index.StatusDraft) error {
	countGroups(draft)
	// The server ignores changes to the metadata here. But before 1.36 it takes a
	// label that the request lacks away from the manager that applied it.
	written, err := w.policies.UpdateStatus(ctx, &v1alpha1.IsolationPolicy{ObjectMeta: draft.Policy.ObjectMeta, Status: draft.Status})
	if err == nil {
		w.index.StatusWritten(draft, written)
		return nil
	}
	w.index.StatusWriteFailed(draft)
	if apierrors.IsConflict(err) {
		if live, err := w.policies.Get(ctx, key); err == nil {
			w.index.ObservePolicy(draft.Policy, live)
		}
	}
	if isTooLarge(err) {
		return fmt.Errorf("the spec leaves no room for the roster within etcd's limit for one object, 1.5 MiB by default: "+
			"select nodes by a label in place of long lists: %w", err)
	}
	return err
}

// isTooLarge goes by the text too, because etcd's refusals arrive as plain 500s.
func isTooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "larger than max")
}
