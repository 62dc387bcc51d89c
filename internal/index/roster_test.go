package index

import (
	"fmt"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestAnUnreadableStatusIsCaughtUpWithAndNeverReplaced(t *testing.T) {
	f := newFixture(t)
	broken := f.Policy(`{}`, `{"members": "x"}`)
	if broken.ResourceVersion == "" {
		t.Fatal("it has no version for a new leader to wait for")
	}
	f.putPolicy(broken, ifNewer)
	if draft, err := f.DraftStatus(f.key); draft != nil || err == nil {
		t.Errorf("got %v to write, and error %v", draft, err)
	}
}

func TestARosterOfStrangersGivesWayToRealMembers(t *testing.T) {
	f := newFixture(t)
	f.mustReserve(f.addPod("x"), "n1")
	f.Deal(f.key)
	entries := make([]string, v1alpha1.MaxLastingMembers)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"name": "other-%d", "group": "a", "settled": true}`, i)
	}
	f.putPolicy(f.Policy(twoGroups, `{"members": [`+strings.Join(entries, ",")+`]}`), ifNewer)

	draft, err := f.DraftStatus(f.key)
	if err != nil {
		t.Fatal(err)
	}
	if n, m := len(draft.Status.Members), draft.Plan.Member("x"); n > v1alpha1.MaxLastingMembers || m.Recorded != "a" {
		t.Errorf("the draft has %d entries, and x in %q", n, m.Recorded)
	}
}

func TestARestoreOfEtcdBringsLowerVersionsBack(t *testing.T) {
	f := newFixture(t)
	backedUp := f.Policy(twoGroups, `{}`)
	lost := f.Policy(twoGroups, `{"members": [{"name": "x", "group": "a", "settled": true}]}`)
	f.putPolicy(lost, ifNewer)
	r := f.mustReserve(f.addPod("x"), "n1")
	recorded := func() bool {
		state, err := f.Confirm(r)
		return err == nil && state.Recorded
	}

	f.putPolicy(backedUp, ifNewer)
	if !recorded() {
		t.Fatal("a late event replaced a newer version")
	}
	f.putPolicy(backedUp, precedenceOfUpdate(lost, backedUp))
	draft, err := f.DraftEntry(r)
	if recorded() || err != nil || draft == nil || draft.Policy.ResourceVersion != backedUp.ResourceVersion {
		t.Fatalf("after the relist, recorded is %t, and the draft is %v with error %v", recorded(), draft, err)
	}
	f.wantRoster("x=a")
}
