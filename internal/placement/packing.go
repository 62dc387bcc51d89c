package placement

import "slices"

// trialPacking seats one group's demands on paper, so that no seat is counted
// twice and no domain is asked for while another has seats to spare.
type trialPacking struct {
	*capacity
	// used holds, by node, the share of its room that is given away. Shares
	// carry over between pods of different sizes, and counts do not.
	used map[int]float64
	// taken holds the seats given to pods that repel their own kind.
	taken map[familySeat]bool
	// disksTaken counts the members that were given new disks.
	disksTaken map[diskSeat]int
	// opened lists the free domains that stand in for those the group will
	// get, and opener holds the demand that needs each.
	opened []int
	opener map[int]*demand
	// full counts the group's leading domains, held then opened, that have no
	// seat left for a pool. Later demands skip them.
	full map[*pool]int
	// last is true if no demand follows, so that nothing need be written down.
	last bool
}

type familySeat struct{ family, node int }

type diskSeat struct {
	needs string
	node  int
}

func newTrialPacking(c *capacity, demands int) *trialPacking {
	t := &trialPacking{capacity: c}
	if demands > 1 {
		t.used, t.taken, t.opener, t.full = map[int]float64{}, map[familySeat]bool{}, map[int]*demand{}, map[*pool]int{}
		t.disksTaken = map[diskSeat]int{}
	}
	return t
}

// fit seats what it can of a demand in the group's domains and in those that
// earlier demands need, and counts the free domains that the rest need.
func (t *trialPacking) fit(d *demand) {
	t.fitInOwnDomains(d)
	if d.members == 0 || d.guest {
		return
	}
	for i, left := 0, d.members; left > 0 && t.extend(d, i+1); i++ {
		domain := d.usable[i]
		switch {
		case t.last:
			left -= d.seats(i)
		case t.opener[domain] == nil:
			t.opened, t.opener[domain] = append(t.opened, domain), d
			seated, _ := t.seat(domain, d, left)
			left -= seated
		}
	}
	// findDomains counts again if domains turn out to be scarce.
	d.need = max(len(d.usable), 1)
}

func (t *trialPacking) fitInOwnDomains(d *demand) {
	held := t.groupDomains[d.group.Name]
	for i := t.full[d.pool]; d.members > 0 && i < len(held)+len(t.opened); i++ {
		var domain int
		if i < len(held) {
			domain = held[i]
		} else {
			domain = t.opened[i-len(held)]
		}
		seated, hadRoom := t.seat(domain, d, d.members)
		d.members -= seated
		if host := t.opener[domain]; host != nil && seated > 0 && !slices.Contains(d.hosts, host) {
			d.hosts = append(d.hosts, host)
		}
		if !hadRoom && !t.last && t.full[d.pool] == i {
			t.full[d.pool]++
		}
	}
}

// seat gives a demand up to want seats in a domain, and returns how many.
// hadRoom is false if no other demand of the pool would get one either.
func (t *trialPacking) seat(domain int, d *demand, want int) (seated int, hadRoom bool) {
	var occupants, awaited []*Member
	if t.occupied.Has(domain) {
		occupants = t.occupants[domain]
	}
	for _, m := range occupants {
		if m.Node == "" && m.Wanted {
			awaited = append(awaited, m)
		}
	}
	isKin := func(m *Member) bool { return t.workloads[m.workloadID].family == d.family }
	for _, node := range t.domains.Nodes[domain] {
		if seated == want {
			break
		}
		if !d.pool.nodes.Has(node) {
			continue
		}
		room := t.roomOn(d.pool, node)
		seats := int(float64(room)*(1-t.used[node]) + epsilon)
		hadRoom = hadRoom || seats > 0
		repelled := d.pool.exclusive && (t.taken[familySeat{d.family, node}] ||
			slices.ContainsFunc(occupants, func(m *Member) bool { return m.nodeIndex == node && isKin(m) }))
		if repelled {
			continue
		}
		// An absent member that is tied to the domain will want one seat back.
		awaited = slices.DeleteFunc(awaited, func(m *Member) bool {
			if seats <= 0 || !m.volumes.reach.Nodes.Has(node) || repelled && isKin(m) {
				return false
			}
			seats, repelled = seats-1, repelled || isKin(m)
			return true
		})
		if d.pool.disks != nil {
			seats = min(seats, d.pool.disks[node]-t.disksTaken[diskSeat{d.pool.needs, node}])
		}
		if repelled || seats <= 0 {
			continue
		}
		seats = min(seats, want-seated)
		if d.pool.exclusive {
			seats = 1
		}
		seated += seats
		if !t.last {
			t.used[node] += float64(seats) / float64(room)
			t.taken[familySeat{d.family, node}] = true
			t.disksTaken[diskSeat{d.pool.needs, node}] += seats
		}
	}
	return seated, hadRoom
}
