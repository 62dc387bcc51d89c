package placement

import "slices"

// seating is a trial seating of one group, so that no seat is counted twice
// and no domain is asked for while another has seats to spare.
type seating struct {
	*survey
	// used holds, by node, the share of its room that is given away. Shares
	// carry over between pods of different sizes, and counts do not.
	used map[int]float64
	// taken holds the seats given to pods that repel their own kind.
	taken map[familySeat]bool
	// opened lists the free domains that stand in for those the group will
	// get, and opener holds the demand that needs each.
	opened []int
	opener map[int]*demand
	// last is true if no demand follows, so that nothing need be written down.
	last bool
}

type familySeat struct {
	family Workload
	node   int
}

// fit seats what it can of a demand in the group's domains and in those that
// earlier demands need, and counts the free domains that the rest need.
func (s *seating) fit(d *demand) {
	for _, domain := range s.held[d.group.Name] {
		if d.members -= s.seat(domain, d, d.members); d.members == 0 {
			return
		}
	}
	for _, domain := range s.opened {
		seated := s.seat(domain, d, d.members)
		if host := s.opener[domain]; seated > 0 && !slices.Contains(d.hosts, host) {
			d.hosts = append(d.hosts, host)
		}
		if d.members -= seated; d.members == 0 {
			return
		}
	}
	if d.guest {
		return
	}
	for i, left := 0, d.members; left > 0 && s.search(d, i+1); i++ {
		domain := d.usable[i]
		switch {
		case s.last:
			left -= d.seats[i]
		case s.opener[domain] == nil:
			s.opened, s.opener[domain] = append(s.opened, domain), d
			left -= s.seat(domain, d, left)
		}
	}
	// explore counts again if domains turn out to be scarce.
	d.need = max(len(d.usable), 1)
}

// seat gives a demand up to want seats in a domain, and returns how many.
func (s *seating) seat(domain int, d *demand, want int) (seated int) {
	shape, family := d.sample.shape, d.sample.Family
	var tenants, awaited []*Member
	if s.occupied.has(domain) {
		tenants = s.tenants[domain]
	}
	for _, m := range tenants {
		if m.Node == "" && m.Wanted {
			awaited = append(awaited, m)
		}
	}
	for _, i := range s.domains.nodes[domain] {
		if seated == want {
			break
		}
		if !d.nodes.has(i) {
			continue
		}
		repelled := shape.exclusive && (s.taken[familySeat{family, i}] ||
			slices.ContainsFunc(tenants, func(m *Member) bool { return m.at == i && m.Family == family }))
		if repelled {
			continue
		}
		room := s.room(s.Nodes.list[i].Name, shape)
		seats := int(float64(room)*(1-s.used[i]) + epsilon)
		// An absent member that is tied to the domain will want one seat back.
		awaited = slices.DeleteFunc(awaited, func(m *Member) bool {
			kin := shape.exclusive && m.Family == family
			if seats <= 0 || !m.volumes.reach.has(i) || kin && repelled {
				return false
			}
			seats, repelled = seats-1, repelled || kin
			return true
		})
		if repelled || seats <= 0 {
			continue
		}
		seats = min(seats, want-seated)
		if shape.exclusive {
			seats = 1
		}
		seated += seats
		if !s.last {
			s.used[i] += float64(seats) / float64(room)
			s.taken[familySeat{family, i}] = true
		}
	}
	return seated
}
