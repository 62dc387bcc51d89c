package seeds_test

import (
	"testing"

	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestFounder(t *testing.T) {
	join := func(in *seeds.Input) { in.Spec.Bootstrap = v1alpha1.BootstrapJoin }
	othersReady := func(in *seeds.Input) { in.OthersReady = true }
	runRows(t, v1alpha1.SeedAfterReady, []row{
		{name: "one of many new pods founds", members: "a0 pending, b0 asking, c0 pending", want: "+b0", slots: "b0", founder: "b0", reason: seeds.ReasonFounder},
		{name: "a promise holds against a parallel bind", members: "a0 asking, b0 promised", want: "+b0", slots: "b0", founder: "b0"},
		{name: "so does a stored one", members: "a0 asking, b0 promised slot founder", want: "+b0", slots: "b0", founder: "b0", reason: seeds.ReasonFounder},
		{name: "perGroup makes no second founder", members: "a0 seed founded, a1 asking, b0", edit: perGroup(3), slots: "a0", founder: "a0"},
		{name: "a slow founder stays", members: "a0 seed founded expired, a1 asking", slots: "a0", founder: "a0"},
		{name: "it stays when another is Ready first", members: "a0 seed founded, b0 ready", want: "+b0", slots: "a0 b0", founder: "a0"},
		{name: "it is marked again on the same claims", members: "a0, b0 founded recreated asking", want: "+b0", slots: "b0", founder: "b0"},
		{name: "unless somebody is Ready", members: "a0 seed ready, b0 founded recreated asking", slots: "a0", founder: "b0"},
		{name: "the role waits for it", members: "a0 founded absent, b0", founder: "a0", blocked: "the founder, a0,"},
		{name: "a pod that vanished may have bound", members: "a0 founder recreated pending, b0 asking", founder: "a0"},
		{name: "the role passes if it never bound", members: "a0 seed founder pending, b0 asking", want: "-a0 +b0", slots: "b0", founder: "b0"},
		{name: "or its claims are gone", members: "a0 founded absent no-claims, b0", want: "+b0", slots: "b0", founder: "b0"},
		{name: "or it had none", members: "a0 no-claims founded recreated pending, b0 no-claims asking", want: "+b0", slots: "b0", founder: "b0"},
		{name: "a new cluster under an old policy", members: "a0 founded recreated pending new-claims, b0 asking", want: "+b0", slots: "b0", founder: "b0"},
		{name: "a lost record is rebuilt from the mark", members: "a0 asking, b0 marked", slots: "b0", founder: "b0"},
		{name: "of several empty seeds one stays", members: "a0 seed, b0 seed", want: "-b0", slots: "a0", founder: "a0"},

		{name: "Join marks none", members: "a0, b0 asking", edit: join, blocked: "bootstrap is Join"},
		{name: "Join still restarts a cluster", members: "a0 asking whole", edit: join, want: "+a0", slots: "a0"},
		{name: "the first pod has lost its disk", members: "a0, b0 absent whole", blocked: "b0 has data and is not running"},
		{name: "always overrides that", members: "a0 always, b0 absent whole", want: "+a0", slots: "a0", reason: seeds.ReasonAlways},
		{name: "always suppresses other founders", members: "a0, b0 always pending", blocked: "until b0"},
		{name: "half the data neither founds nor returns", members: "a0 partial, b0 asking", blocked: "only some of its claims"},
		{name: "a Ready pod that is no member forbids it", members: "a0", edit: othersReady, blocked: "has no group is Ready"},
		{name: "so does one that awaits adoption", members: "a0, b0 ungrouped ready", blocked: "has no group is Ready"},
		{name: "so does one that is terminating", members: "a0 asking, b0 ready terminating"},
		{name: "only an old claim may found", members: "a0, b0 unknown, c0 unknown", want: "+b0", slots: "b0", founder: "b0"},
		{name: "even if it is absent", members: "a0, b0 absent unknown", blocked: "b0 has a claim that may hold older data"},
		{name: "even if it turns up after the founder", members: "a0 founded recreated, b0 unknown", founder: "a0", blocked: "a0 was already the founder"},

		{name: "a promise lapses if a pod turns Ready", members: "a0 promised slot founder", edit: othersReady, want: "-a0", founder: "a0"},
		{name: "a promise lapses if data turns up", members: "a0 promised slot founder, b0 absent whole", want: "-a0", founder: "a0"},
		{name: "a promise passes to an old claim", members: "a0 promised slot founder, b0 unknown", want: "-a0 +b0", slots: "b0", founder: "b0"},
	})
}

func TestFounderRecord(t *testing.T) {
	for members, want := range map[string]v1alpha1.Founder{
		"a0 asking":                   {Name: "a0", UID: "a0", Claims: "claim"},
		"a0 founder seed":             {Name: "a0", UID: "a0", Claims: "claim", Bound: true},
		"a0 founder recreated asking": {Name: "a0", UID: "a0'", Claims: "claim", Bound: true},
	} {
		if got := seeds.Decide(inputOf(t, v1alpha1.SeedAfterReady, members)).Founder; got == nil || *got != want {
			t.Errorf("%s: founder = %+v, want %+v", members, got, want)
		}
	}
}

func TestOnlyAFounderThatWasNeverReadyKeepsItsLabel(t *testing.T) {
	for members, retired := range map[string]bool{
		"a0 seed founded founder-label":                false,
		"a0 seed founded founder-label, b0 seed ready": false,
		"a0 seed founded founder-label ready":          true,
		"a0 seed founded founder-label whole":          true,
		"a0 founder-label, b0 seed founded":            true,
		// The patch that removes the mark removes this label too.
		"a0 seed founder-label, b0 seed ready": false,
	} {
		if got := seeds.Decide(inputOf(t, v1alpha1.SeedAfterReady, members)).Retire; (len(got) > 0) != retired {
			t.Errorf("%s: retired %v", members, got)
		}
	}
}
