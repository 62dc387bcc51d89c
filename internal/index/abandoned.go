package index

import "time"

// A bind first chooses the node of its pod's new disks, and that write lands even if
// the pod has gone. So the member stays tied to the node until the index would have seen it.

// abandonedPeriod outlasts any request. It applies until the attempt has ended.
const abandonedPeriod = time.Minute

// abandonedBind is the reservation of a pod that went while it awaited a disk.
type abandonedBind struct {
	*Reservation
	until time.Time
}

// abandon ends the reservation of a pod that is gone or has left its policy, if it has one.
func (x *Index) abandon(e *podEntry) {
	if r := e.reservation; r != nil && r.awaitsDisk && e.pod.Spec.NodeName == "" {
		until := r.heldUntil
		if until.IsZero() {
			until = x.clock.Now().Add(abandonedPeriod)
		}
		x.lookup(r.Policy).abandoned[e.pod.Name] = abandonedBind{r, until}
		x.onChange(r.Policy, AttemptFailed)
	}
	e.endReservation()
}

// endAbandoned takes in that the attempt behind a reservation has ended, and so has no write left to send.
func (x *Index) endAbandoned(r *Reservation) {
	if p := x.lookup(r.Policy); p != nil && p.abandoned[r.Pod.Name].Reservation == r {
		p.abandoned[r.Pod.Name] = abandonedBind{r, x.clock.Now().Add(unconfirmedPeriod)}
		x.onChange(r.Policy, AttemptFailed)
	}
}

// ExpireAbandoned frees the nodes of the abandoned binds that can write no
// more, and returns how long to wait for the next one, or 0.
func (x *Index) ExpireAbandoned(key Key) (next time.Duration) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil {
		return 0
	}
	for name, bind := range p.abandoned {
		switch left := bind.until.Sub(x.clock.Now()); {
		case left <= 0:
			delete(p.abandoned, name)
			x.podsChanged(p)
		case next == 0 || left < next:
			next = left
		}
	}
	return next
}

func (p *policy) abandonedNodes() map[string]string {
	nodes := make(map[string]string, len(p.abandoned))
	for name, bind := range p.abandoned {
		nodes[name] = bind.Node
	}
	return nodes
}
