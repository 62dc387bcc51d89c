package binding

import (
	"context"
	"time"
)

// seedWait bounds how long a member waits for its group's seed to be bound first.
const seedWait = 10 * time.Second

// PreFlight is the first step of the binding cycle. It waits for admission
// before the framework's first write. A member that awaits a disk asks for that
// once it has the disk, which can be minutes later.
func (a *Attempt) PreFlight(ctx context.Context, binder Binder) error {
	a.enterBindingCycle()
	if a.awaitsDisk {
		return nil
	}
	return a.awaitAdmission(ctx, binder)
}

func (a *Attempt) enterBindingCycle() {
	// A backlog of attempts would otherwise keep a plan each.
	a.phase, a.Options, a.candidate = max(a.phase, queued), nil, nil
}

// awaitAdmission returns when the member may write. It waits only once.
//
// The limiter comes last, because the binds that the other waits are for
// must get through it.
func (a *Attempt) awaitAdmission(ctx context.Context, binder Binder) (err error) {
	a.enterBindingCycle()
	if a.phase == admitted {
		return nil
	}
	if err := a.shared.Gate.pass(ctx, a.reservation); err != nil {
		return err
	}
	if err := a.decideRole(ctx); err != nil {
		return err
	}
	state, err := a.shared.index.Confirm(a.reservation)
	if err != nil {
		return err
	}
	if a.route(binder, state) == afterProbe {
		a.shared.probe.await(ctx, a.pod.UID)
	}
	if a.leave, err = a.shared.limiter.admit(ctx, a.reservation.Policy, a.reservation.Ended); err == nil {
		a.phase = admitted
	}
	return err
}

func (a *Attempt) leaveLimiter() {
	if a.phase == admitted {
		a.leave()
		a.phase = queued
	}
}

// decideRole has an undecided pod wait for the binds of its group's promised
// seeds, and take the slot of one that fails. Otherwise a failed bind would
// leave the group to start with no seed.
func (a *Attempt) decideRole(ctx context.Context) error {
	patience, cancel := context.WithTimeout(ctx, seedWait)
	defer cancel()
	for a.role == undecided {
		for _, seed := range a.seedsAhead {
			select {
			case <-seed.Ended:
			case <-a.reservation.Ended:
			case <-patience.Done():
			}
		}
		if err := a.askForSeed(); err != nil {
			return err
		}
		if a.role == undecided && patience.Err() != nil {
			a.role = notSeed
		}
	}
	return context.Cause(ctx)
}
