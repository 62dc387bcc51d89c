package capacity

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// Absent is a member that will want a seat back, on one of the nodes in its reach.
type Absent struct {
	Family int
	Reach  bitset.Set
}

// trialPacking seats one group's demands on paper, so that no seat is counted
// twice and no domain is asked for while another has seats to spare.
type trialPacking struct {
	*Counter
	// paper holds, by node, the pods that were given seats.
	paper map[int][]Pods
	// domains lists the group's own, then the free ones that stand in for those
	// it will get. opener holds the demand that needs each of the latter.
	domains []int
	opener  map[int]*Demand
	// full counts the leading domains that have no room left for a pool. Later demands skip them.
	full map[*Pool]int
	// last is true if no demand follows, so that nothing need be written down.
	last bool
}

// pack finds which of a group's demands need free domains. They share seats, so
// the hardest to please go first. The member's own goes last among equals, so
// that it is the one to ask for a domain that they need.
func (c *Counter) pack(g *Group, own *Demand) {
	slices.SortStableFunc(g.Demands, func(a, b *Demand) int {
		return cmp.Or(bit(a.Guest)-bit(b.Guest), a.Pool.Size-b.Pool.Size,
			bit(a.Family == NoFamily)-bit(b.Family == NoFamily), bit(a == own)-bit(b == own))
	})
	t := trialPacking{Counter: c, domains: slices.Clip(g.Held)}
	if len(g.Demands) > 1 {
		t.paper, t.opener, t.full = map[int][]Pods{}, map[int]*Demand{}, map[*Pool]int{}
	}
	for i, d := range g.Demands {
		t.last = i == len(g.Demands)-1
		if t.fitInOwnDomains(d); d.Count > 0 && !d.Guest {
			t.openDomains(d)
		}
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// fitInOwnDomains seats what it can of a demand in the group's domains, and in those that earlier demands need.
func (t *trialPacking) fitInOwnDomains(d *Demand) {
	for i := t.full[d.Pool]; d.Count > 0 && i < len(t.domains); i++ {
		seated, hadRoom := t.seat(t.domains[i], d, d.Count)
		d.Count -= seated
		if lender := t.opener[t.domains[i]]; lender != nil && seated > 0 && !slices.Contains(d.lenders, lender) {
			d.lenders = append(d.lenders, lender)
		}
		if !hadRoom && !t.last && t.full[d.Pool] == i {
			t.full[d.Pool]++
		}
	}
}

// openDomains seats the rest of a demand in free domains, for later demands to share.
func (t *trialPacking) openDomains(d *Demand) {
	// findDomains counts the need if domains turn out to be scarce.
	d.need = 1
	for i, left := 0, d.Count; left > 0 && t.extend(d, i+1) && !t.last; i++ {
		if domain := d.usable[i]; t.opener[domain] == nil {
			t.domains, t.opener[domain] = append(t.domains, domain), d
			seated, _ := t.seat(domain, d, left)
			left -= seated
		}
	}
}

// seat gives a demand up to want seats in a domain, and returns how many.
// hadRoom is false if no other demand of the pool would get one either.
func (t *trialPacking) seat(domain int, d *Demand, want int) (seated int, hadRoom bool) {
	pods, awaited := d.Pods, t.in.Awaited(domain)
	for _, node := range t.in.Domains.Nodes[domain] {
		if seated == want {
			break
		}
		beside := t.paper[node]
		if !d.Pool.nodes.Has(node) || t.roomBeside(d.Shape, 1, node, beside) == 0 {
			continue
		}
		hadRoom = true
		if len(awaited) > 0 && !t.repelled(&pods, node, beside) {
			beside, awaited = t.seatAwaited(d, node, beside, awaited)
		}
		pods.Count = want - seated
		pods.Count = t.seats(&pods, node, beside)
		if seated += pods.Count; pods.Count > 0 && !t.last {
			t.paper[node] = append(t.paper[node], pods)
		}
	}
	return seated, hadRoom
}

// seatAwaited adds to beside the absent members that a node can take back, and
// returns the rest. Each is taken to be of the demand's size, and has its disks.
func (c *Counter) seatAwaited(d *Demand, node int, beside []Pods, awaited []Absent) ([]Pods, []Absent) {
	awaited = slices.DeleteFunc(awaited, func(a Absent) bool {
		pod := Pods{Count: 1, Shape: d.Shape, Family: NoFamily}
		if a.Family == d.Family {
			pod.Family = d.Family
		}
		fits := a.Reach.Has(node) && c.seats(&pod, node, beside) > 0
		if fits {
			beside = append(beside, pod)
		}
		return fits
	})
	return beside, awaited
}
