package placement

import "slices"

// epsilon absorbs rounding in sums of fractions.
const epsilon = 1e-7

// hand is the free members of one workload while they are dealt.
type hand struct {
	members []*Member
	// piles holds every group that is on offer to any of them.
	piles []*pile
	// offers and seats are indexed like members. A seat is nil if there is no room.
	offers [][]*pile
	seats  []*pile
}

// dealFree deals the members that nothing holds, which are ordered by workload.
func (p *Plan) dealFree(free []*Member) {
	if len(free) == 0 {
		return
	}
	t := p.fixed.clone()
	// Every workload's last deal stands while another workload is dealt.
	var hands []*hand
	for len(free) > 0 {
		n := 1
		for n < len(free) && free[n].Workload == free[0].Workload {
			n++
		}
		h := p.newHand(free[:n])
		h.play(t, h.keep)
		hands, free = append(hands, h), free[n:]
	}
	for _, h := range hands {
		h.play(t, h.improve)
		for i, m := range h.members {
			m.free = true
			switch {
			case h.seats[i] != nil:
				m.Group, m.Recorded = h.seats[i].Name, h.seats[i].Name
			case i > 0 && h.seats[i-1] == nil && m.offeredLike(h.members[i-1]):
				m.Wait = h.members[i-1].Wait
			case len(h.offers[i]) > 0:
				m.Wait = whyFull(p.offer(m), true)
			default:
				m.Wait = p.whyNoGroup(m)
			}
		}
	}
}

func (p *Plan) newHand(members []*Member) *hand {
	h := &hand{members: members, offers: make([][]*pile, len(members)), seats: make([]*pile, len(members))}
	for i, m := range members {
		if i > 0 && m.offeredLike(members[i-1]) {
			h.offers[i] = h.offers[i-1]
			continue
		}
		for _, g := range p.offer(m) {
			at := slices.IndexFunc(h.piles, func(known *pile) bool { return known.Name == g.Name })
			if at < 0 {
				at, h.piles = len(h.piles), append(h.piles, &pile{Group: g})
			}
			h.offers[i] = append(h.offers[i], h.piles[at])
		}
	}
	return h
}

// play reads the piles from the tally, makes a move, and writes them back.
func (h *hand) play(t *tally, move func()) {
	for _, p := range h.piles {
		*p = t.pile(h.members[0], p.Group)
	}
	move()
	counts := t.of(h.members[0])
	for _, p := range h.piles {
		counts[p.Name] = p.own
	}
}

func (h *hand) seat(i int, p *pile) {
	if old := h.seats[i]; old != nil {
		old.own--
	}
	if h.seats[i] = p; p != nil {
		p.own++
	}
}

// keep repeats the last deal where there is still room.
func (h *hand) keep() {
	for i, m := range h.members {
		for _, p := range h.offers[i] {
			if p.Name == m.previous && p.hasRoom() {
				h.seat(i, p)
			}
		}
	}
}

// fill gives each member without a seat the first of its emptiest groups.
func (h *hand) fill() {
	for i, offer := range h.offers {
		if h.seats[i] != nil {
			continue
		}
		var best *pile
		for _, p := range offer {
			if p.hasRoom() && (best == nil || p.emptier(best)) {
				best = p
			}
		}
		h.seat(i, best)
	}
}

// improve completes the last deal, and replaces it if dealing afresh is better.
func (h *hand) improve() {
	h.fill()
	kept, keptCost := slices.Clone(h.seats), h.unevenness()
	for i := range h.seats {
		h.seat(i, nil)
	}
	h.fill()
	better := h.unevenness() < keptCost-epsilon
	for i := range kept {
		// If places are short the earlier member gets one, since an ordered
		// StatefulSet makes no later pod until it runs.
		if (kept[i] == nil) != (h.seats[i] == nil) {
			better = kept[i] == nil
			break
		}
	}
	if !better {
		for i, p := range kept {
			h.seat(i, p)
		}
	}
}

// unevenness is the sum that fill minimises one member at a time.
func (h *hand) unevenness() float64 {
	sum := 0.0
	for _, p := range h.piles {
		sum += float64(p.own*(p.own-1)) / float64(2*p.weight())
	}
	return sum
}
