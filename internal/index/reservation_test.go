package index

import (
	"strconv"
	"testing"
)

func TestReserveChecksAgainAfterAChange(t *testing.T) {
	f := newFixture(t)
	x, y := f.addPod("x"), f.addPod("y")
	late := f.begin(y)
	f.mustReserve(x, "n1")

	if _, refusal := f.Reserve(late.Candidate, late.options, ampleRoom, "n1"); refusal == "" {
		t.Fatal("two groups reserved one node")
	}
}

func TestAFailedBindHoldsItsPlaceUntilThePodIsRead(t *testing.T) {
	for name, mayHaveBound := range map[string]bool{"before any write": false, "after a write may have gone out": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			x, y := f.addPod("x"), f.addPod("y")
			r := f.mustReserve(x, "n1")
			f.Release(r, mayHaveBound)
			f.Release(r, false)
			if due, _ := f.UnconfirmedBinds(f.key); len(due) > 0 || (f.refusal(y, "n1") != "") != mayHaveBound {
				t.Fatalf("%d binds are due, and the node's refusal is %q", len(due), f.refusal(y, "n1"))
			}

			f.advance(unconfirmedPeriod)
			due, _ := f.UnconfirmedBinds(f.key)
			for _, bind := range due {
				f.ReleaseUnconfirmed(bind)
			}
			if refusal := f.refusal(y, "n1"); refusal != "" {
				t.Errorf("the place is still held: %s", refusal)
			}
		})
	}
}

func TestARetryMayOnlySendTheSameBindAgain(t *testing.T) {
	f := newFixture(t)
	x := f.addPod("x")
	first := f.mustReserve(x, "n1")
	f.Release(first, true)
	f.advance(unconfirmedPeriod)
	due, _ := f.UnconfirmedBinds(f.key)

	retry := f.begin(x)
	if _, refusal := f.Reserve(retry.Candidate, retry.options, ampleRoom, "n2"); refusal != WaitUnconfirmedBind {
		t.Errorf("another node's refusal is %q", refusal)
	}
	second := f.mustReserve(x, "n1")
	// The read began before the retry, so it says nothing of the retry's bind.
	f.ReleaseUnconfirmed(due[0])
	if _, err := f.Confirm(second); err != nil {
		t.Errorf("the retry lost its place: %v", err)
	}
}

func TestARecreatedPodInheritsNoReservation(t *testing.T) {
	f := newFixture(t)
	old := f.addPod("x")
	stale := f.mustReserve(old, "n1")
	// After a broken watch, this comes as an update.
	f.mustReserve(f.addPod("x"), "n2")
	f.Release(stale, false)
	f.putPod(old, ifNewer)

	if m := f.Snapshot(f.key).Plan.Member("x"); m.Node != "n2" || m.Group != "a" {
		t.Errorf("x is on %q in %q, want n2 in a", m.Node, m.Group)
	}
}

func TestAPodOfNoStatefulSetIsBoundOnlyOnASettledEntry(t *testing.T) {
	for _, settled := range []bool{false, true} {
		f := newFixture(t)
		status := `{"members": [{"name": "x", "group": "a", "settled": ` + strconv.FormatBool(settled) + `}]}`
		f.putPolicy(f.Policy(twoGroups, status), ifNewer)
		if state, err := f.Confirm(f.mustReserve(f.addPod("x"), "n1")); err != nil || state.Recorded != settled {
			t.Errorf("recorded is %t, with error %v, for an entry with settled %t", state.Recorded, err, settled)
		}
	}
}

func TestARelistDoesNotUndoABindThatAReadHasShown(t *testing.T) {
	f := newFixture(t)
	x, y := f.addPod("x"), f.addPod("y")
	f.mustReserve(x, "n1")
	f.ObservePod(x, f.Bound(x, "n1", "a"))

	f.putPod(x, precedenceOfUpdate(x, x))
	if f.refusal(y, "n1") == "" {
		t.Error("another group may take the node")
	}
}
