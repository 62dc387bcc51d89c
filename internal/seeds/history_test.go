package seeds_test

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// replica is a member as it really is.
type replica struct {
	seeds.Member
	group string
	// labelled is true once the binding cycle has written the pod's labels.
	labelled bool
	// founded is true if a pod has started as a seed on this disk while it was empty.
	founded bool
	// reattached is true if the disk holds data that its claim does not record.
	reattached bool
	// ailed is true if the seed has had cause to hand over since it was marked.
	ailed bool
}

// history plays a cluster, its kubelets and the scheduler's writes, and fails
// on any mark that the guarantee Seed forbids.
type history struct {
	t        *rapid.T
	stored   seeds.Input
	replicas []*replica
	serial   int
	// writes counts label changes on running pods.
	writes int
}

func newHistory(t *rapid.T) *history {
	h := &history{t: t, stored: seeds.Input{Now: now()}}
	spec := specOf(rapid.SampledFrom([]v1alpha1.SeedMode{v1alpha1.SeedAfterReady, v1alpha1.SeedAfterReady, v1alpha1.SeedAtBind}).Draw(t, "mode"))
	spec.PerGroup = rapid.Int32Range(1, 2).Draw(t, "perGroup")
	if rapid.IntRange(0, 9).Draw(t, "always") == 5 {
		spec.Always = []v1alpha1.PodName{"db-1"}
	}
	h.stored.Spec = spec
	groups := rapid.IntRange(1, 3).Draw(t, "groups")
	for i := range rapid.IntRange(2, 6).Draw(t, "replicas") {
		h.replicas = append(h.replicas, &replica{Member: seeds.Member{Name: fmt.Sprint("db-", i)}, group: fmt.Sprint("g", i%groups)})
	}
	return h
}

func (h *history) afterReady() bool { return h.stored.Spec.Mode == v1alpha1.SeedAfterReady }

func (h *history) always(r *replica) bool {
	return slices.Contains(h.stored.Spec.Always, v1alpha1.PodName(r.Name))
}

// step makes one random event happen to one replica.
func (h *history) step() {
	r := rapid.SampledFrom(h.replicas).Draw(h.t, "replica")
	event := rapid.SampledFrom([]string{
		"advance", "start", "sync", "advance", "delete", "start", "unready", "lose disk", "sync", "fail bind", "tick",
		"terminate", "maintenance", "failed sync", "new leader", "outage", "advance", "restore claim", "reattach",
	}).Draw(h.t, "event")
	switch event {
	case "advance":
		h.advance(r)
	case "start":
		for r.Stage != seeds.Running {
			h.advance(r)
		}
	case "sync":
		h.apply(h.decide(), nil, noFailure)
	case "failed sync":
		h.apply(h.decide(), nil, rapid.IntRange(0, 2).Draw(h.t, "writes"))
	case "unready":
		h.setReady(r, false)
	case "terminate":
		if r.Stage == seeds.Running {
			r.State, r.Terminating, r.StillReady = facts.Gone, true, r.up()
		}
	case "maintenance":
		r.Maintenance = r.Stage == seeds.Running && !r.Maintenance
	case "delete":
		r.deletePod()
	case "lose disk":
		r.deletePod()
		r.Claims, r.Data, r.founded, r.reattached = "", seeds.Empty, false, false
	case "restore claim":
		h.replaceClaim(r, rapid.SampledFrom([]seeds.Data{seeds.Restored, seeds.RestoredBlank}).Draw(h.t, "onto"))
	case "reattach":
		h.replaceClaim(r, seeds.Unknown)
	case "fail bind":
		r.failBind()
	case "tick":
		h.stored.Now = h.stored.Now.Add(grace/2 + time.Second)
	case "new leader":
		for _, r := range h.replicas {
			r.failBind()
		}
	case "outage":
		for _, r := range h.replicas {
			r.deletePod()
		}
	}
	h.checkCounts()
}

func (r *replica) deletePod() {
	r.Member, r.labelled = seeds.Member{Name: r.Name, Claims: r.Claims, Data: r.Data}, false
}

// replaceClaim gives a member that has data a new claim: a copy with its
// annotations on another volume, or a bare one on the same volume.
func (h *history) replaceClaim(r *replica, data seeds.Data) {
	if r.Data == seeds.Whole {
		r.deletePod()
		h.serial++
		r.Claims, r.Data, r.founded, r.reattached = fmt.Sprint(h.serial), data, false, data == seeds.Unknown
	}
}

func (r *replica) failBind() {
	if r.Stage == seeds.Promised {
		r.Stage, r.Group = seeds.Pending, ""
	}
	r.labelled = false
}

func (r *replica) up() bool { return r.State == facts.Up }

func (h *history) setReady(r *replica, ready bool) {
	if r.Stage == seeds.Running && !r.Terminating && r.up() != ready {
		r.State, r.ReadyChanged = facts.Faltering, h.stored.Now
		if ready {
			r.State, r.Data, r.reattached = facts.Up, seeds.Whole, false
		}
	}
}

// advance takes a replica one step closer to Ready.
func (h *history) advance(r *replica) {
	switch {
	case r.Stage == seeds.Absent:
		h.serial++
		r.Stage, r.UID = seeds.Pending, types.UID(fmt.Sprint(h.serial))
		if r.Claims == "" {
			r.Claims = fmt.Sprint(h.serial)
		}
	case r.Stage == seeds.Running:
		h.setReady(r, true)
	case r.labelled:
		if r.Marked {
			h.starts(r)
		}
		r.Stage, r.Group, r.ReadyChanged, r.labelled = seeds.Running, r.group, h.stored.Now, false
	default:
		h.ask(r)
	}
}

// ask is Reserve for a pending pod, and PreBind for one that was promised a slot.
func (h *history) ask(r *replica) {
	preBind := r.Stage == seeds.Promised
	if !preBind {
		r.Stage, r.Group = seeds.Asking, r.group
	}
	d := h.decide()
	chosen := slices.ContainsFunc(d.Mark, func(c seeds.Change) bool { return c.UID == r.UID })
	if chosen && !preBind && seeds.Filled(h.input(), r.Member) {
		h.t.Fatalf("%s is chosen, though its group counts as filled", r.Name)
	}
	if !chosen {
		r.Stage, r.Group, r.Marked, r.labelled = seeds.Pending, "", false, true
		return
	}
	if r.Stage = seeds.Promised; preBind {
		h.apply(d, r, noFailure)
		r.labelled = true
	}
}

func (h *history) decide() seeds.Decision { return seeds.Decide(h.input()) }

func (h *history) input() seeds.Input {
	in := h.stored
	for _, r := range h.replicas {
		in.Members = append(in.Members, r.Member)
	}
	return in
}

const noFailure = 1 << 10

// apply carries out a decision for a binding cycle or, if binding is nil, for
// the controller. It fails after the given number of writes.
func (h *history) apply(d seeds.Decision, binding *replica, writes int) {
	named := func(changes []seeds.Change, r *replica) bool {
		return slices.ContainsFunc(changes, func(c seeds.Change) bool { return c.UID == r.UID })
	}
	for _, r := range h.replicas {
		if named(d.Unmark, r) && r.Marked {
			if writes--; writes < 0 {
				return
			}
			r.Marked, r.MarkChanged = false, h.stored.Now
			h.writes++
		}
	}
	if writes--; writes < 0 {
		return
	}
	h.stored.Slots, h.stored.Founder = d.Slots, d.Founder
	for _, r := range h.replicas {
		if named(d.Mark, r) && (r == binding || binding == nil && r.Stage == seeds.Running) {
			if writes--; writes < 0 {
				return
			}
			h.mark(r)
		}
	}
}

func (h *history) mark(r *replica) {
	if h.afterReady() && !h.always(r) && !r.up() {
		for _, other := range h.replicas {
			blank := r.Data == seeds.Empty || r.Data == seeds.RestoredBlank
			hasData := other.Data == seeds.Whole || other.Data == seeds.Restored || other.reattached
			if blank && hasData || r.Data == seeds.Restored && other.Data == seeds.Whole {
				h.t.Fatalf("%s is marked with data %d while %s has %d", r.Name, r.Data, other.Name, other.Data)
			}
		}
	}
	r.Marked, r.ailed, r.MarkChanged = true, false, h.stored.Now
	h.writes++
	if r.Stage == seeds.Running {
		h.starts(r)
	}
}

// starts notes that a pod runs as a seed.
func (h *history) starts(r *replica) {
	if !h.afterReady() || r.Data != seeds.Empty {
		return
	}
	r.founded = true
	for _, other := range h.replicas {
		if other != r && other.founded {
			h.t.Fatalf("%s founds a cluster, and so did %s on a disk that survives", r.Name, other.Name)
		}
	}
}

// seedsOf returns the group's running seeds, apart from those that always names.
func (h *history) seedsOf(group string) []*replica {
	return slices.DeleteFunc(slices.Clone(h.replicas), func(r *replica) bool {
		return r.group != group || r.Stage != seeds.Running || !r.Marked || h.always(r)
	})
}

// checkCounts allows a surplus only of seeds that have had cause to hand
// over, and of at most one for each slot.
func (h *history) checkCounts() {
	limit := int(h.stored.Spec.PerGroup)
	for _, r := range h.replicas {
		r.ailed = r.ailed || h.ailing(r)
	}
	for _, r := range h.replicas {
		all := h.seedsOf(r.group)
		total := len(all)
		if healthy := len(slices.DeleteFunc(all, func(r *replica) bool { return r.ailed })); healthy > limit || total > 2*limit {
			h.t.Fatalf("group %s has %d seeds, %d of them with no cause to hand over", r.group, total, healthy)
		}
	}
}

func (h *history) ailing(r *replica) bool {
	return r.Stage == seeds.Running && (r.Terminating || r.Maintenance || !r.up() && h.stored.Now.Sub(r.ReadyChanged) >= grace)
}

// settle ends the binds under way, and runs the controller until it rests.
func (h *history) settle() {
	for _, r := range h.replicas {
		for r.Stage == seeds.Promised {
			h.advance(r)
		}
	}
	for range 4 {
		h.apply(h.decide(), nil, noFailure)
	}
	if d := h.decide(); len(d.Mark)+len(d.Unmark) > 0 {
		h.t.Fatalf("the controller does not come to rest: %+v", d)
	}
}
