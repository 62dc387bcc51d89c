package apiwriter_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/policyclient"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/fakeapi"
	"bulkhead.dev/bulkhead/test/testobjects"
)

const oneGroup = `{"stableNames": true, "groups": [{"name": "a"}]}`

// fixture has a node, a policy, and a member x that the stored roster lacks.
type fixture struct {
	*fakeapi.API
	*apiwriter.Writer
	index *index.Index
	key   index.Key
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{API: fakeapi.New(t), index: index.New(clock.RealClock{}, 1), key: index.Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName}}
	f.Writer = apiwriter.New(f.index, policyclient.New(f.Dynamic))
	f.index.Load(index.Objects{Policies: []*policies.Stored{f.PutPolicy(oneGroup, `{}`)}, Nodes: []corev1.Node{*testobjects.Node("n1")}})
	f.Add(f.index, f.Pod("x"))
	return f
}

func (f *fixture) observeGeneration() error {
	return f.StoreStatus(f.T.Context(), f.key, func(s *index.Snapshot, status *v1alpha1.IsolationPolicyStatus) {
		status.ObservedGeneration = s.Policy.Generation
	})
}

func (f *fixture) must(err error) {
	if f.T.Helper(); err != nil {
		f.T.Fatal(err)
	}
}

func TestAStatusCarriesTheRosterAndIsNotWrittenTwice(t *testing.T) {
	f := newFixture(t)
	f.must(f.observeGeneration())
	if status := f.StoredPolicy().Status; len(status.Members) != 1 || status.Members[0].Group != "a" || len(status.Groups) != 1 {
		t.Errorf("stored %+v", status)
	}
	f.must(f.observeGeneration())
	f.must(f.StoreGroups(t.Context(), f.key, f.index.Deal(f.key).Plan.Members))
	f.WantWrites(fakeapi.WriteStatus)
}

func TestAStatusIsWrittenAgainAfterAWriteThatMayHaveCommitted(t *testing.T) {
	f := newFixture(t)
	f.must(f.observeGeneration())
	f.Refused[fakeapi.WriteStatus] = true
	if err := f.StoreStatus(t.Context(), f.key, func(_ *index.Snapshot, s *v1alpha1.IsolationPolicyStatus) { s.ObservedGeneration++ }); err == nil {
		t.Error("the refusal was lost")
	}
	f.WantWrites(fakeapi.WriteStatus, fakeapi.WriteStatus)

	clear(f.Refused)
	f.must(f.observeGeneration())
	f.must(f.observeGeneration())
	f.WantWrites(fakeapi.WriteStatus)
}

func TestAStatusIsDraftedAgainOnThePolicyThatItConflictedWith(t *testing.T) {
	f := newFixture(t)
	unseen := f.PutPolicy(oneGroup, `{}`)
	f.must(f.observeGeneration())
	f.WantWrites(fakeapi.WriteStatus, fakeapi.WriteStatus)
	if got := f.StoredPolicy().Status.ObservedGeneration; got != unseen.Generation {
		t.Errorf("the status is of generation %d, want %d", got, unseen.Generation)
	}
}

func TestSeedsAreStoredOnlyOverThoseThatTheyWereDecidedOn(t *testing.T) {
	for name, meanwhile := range map[string]func(*fixture){
		"the spec has changed": func(f *fixture) { f.PutPolicy(`{"groups": [{"name": "b"}]}`, `{}`) },
		"a slot was taken": func(f *fixture) {
			f.must(f.StoreSeeds(t.Context(), f.StoredPolicy(), []v1alpha1.SeedSlot{{Name: "y", UID: "y"}}, nil))
		},
		"a founder was chosen": func(f *fixture) {
			f.must(f.StoreSeeds(t.Context(), f.StoredPolicy(), nil, &v1alpha1.Founder{Name: "y", UID: "y"}))
		},
	} {
		f := newFixture(t)
		base, slots := f.StoredPolicy(), []v1alpha1.SeedSlot{{Name: "x", UID: "x"}}
		meanwhile(f)
		if err := f.StoreSeeds(t.Context(), base, slots, nil); !errors.Is(err, index.ErrStale) || f.StoredPolicy().HasSeeds(slots, nil) {
			t.Errorf("%s: error %v, and the slots are %v", name, err, f.StoredPolicy().Status.SeedSlots)
		}
	}
}

func TestAStatusThatIsTooLargeSaysWhatToDo(t *testing.T) {
	for _, refusal := range []error{
		apierrors.NewRequestEntityTooLargeError("limit is 3145728"),
		apierrors.NewInternalError(errors.New("etcdserver: request is too large")),
	} {
		f := newFixture(t)
		f.Dynamic.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, refusal })
		if err := f.observeGeneration(); !errors.Is(err, refusal) || !strings.Contains(err.Error(), "select nodes by a label") {
			t.Errorf("got %v", err)
		}
	}
}
