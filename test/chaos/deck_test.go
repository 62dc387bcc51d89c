package chaos_test

import (
	"math/rand/v2"
	"slices"
	"time"

	"bulkhead.dev/bulkhead/test/chaos/checker"
)

// action is something done to one app, or to what they all share.
type action struct {
	name string
	do   func(*app)
	// only names the kinds of app that it is for, unless it is for all.
	only []string
}

func newAction(name string, do func(*app), only ...string) action { return action{name, do, only} }

// deckSize is the number of actions in which each is sure to be played.
const deckSize = 200

func (w *world) shuffledDeck(plan *rand.Rand) []action {
	var deck []action
	add := func(cards int, name string, do func(*app), only ...string) {
		deck = append(deck, slices.Repeat([]action{newAction(name, do, only...)}, cards)...)
	}
	rough := []string{ring, zonal, aliased, guarded, web}
	rolled := []string{guarded, steady, tied, twin}
	add(18, "delete a pod", w.deletePod, append(rough, tied, nomad)...)
	add(3, "fail a pod", w.failPod)
	add(6, "sicken a pod", w.sickenPod)
	add(7, "blip", w.blip, append(rolled, ring)...)
	add(4, "crash-loop", w.crashLoop)
	add(3, "fail a check", w.failCheck, steady, tied)
	add(3, "hold", w.hold, rolled...)
	add(9, "lose a disk", w.loseDisk, rough...)
	add(4, "restart all", w.restartAll, rough...)
	add(2, "wipe", w.wipe, ring, zonal, aliased, guarded)
	add(12, "scale", w.scale, rough...)
	add(6, "scale in", w.scaleIn, rolled...)
	add(2, "replace", w.interrupted(w.replaceLine), rolled...)
	add(2, "scale by command", w.interrupted(w.scaleLine), rolled...)
	add(2, "move", w.interrupted(w.moveLine), rolled...)
	add(2, "rebalance", w.interrupted(w.rebalanceLine), rolled...)
	add(3, "remake a policy", w.remakePolicy, append(rolled, ring, zonal)...)
	add(2, "swap a policy", w.swapPolicy, nomad)
	add(3, "orphan", w.orphan, append(rolled, ring)...)
	add(4, "relaunch", w.relaunch, append(rough, tied, twin)...)
	add(9, "edit a policy", w.editPolicy)
	add(4, "assign", w.assign, aliased)
	add(3, "toggle a gate", w.toggleGate, zonal, web)
	add(1, "adopt", w.adopt, ring, zonal)
	add(1, "restore a backup", w.restoreBackup, ring, guarded)
	add(1, "restore one claim", w.restoreOne, ring, guarded)
	add(1, "attach volumes again", w.reattach, ring, guarded)
	add(18, "evict", w.evictSeveral, append(rolled, nomad)...)
	add(10, "roll", w.roll, rolled...)
	add(4, "undo", w.undo, rolled...)
	add(2, "pause a rollout", w.pauseRollout, rolled...)
	add(9, "disturb a node", w.disturbNode)
	add(7, "drain", w.drain, rolled...)
	add(2, "lose a node", w.loseNode)
	add(1, "replace the pool", w.replacePool)
	add(2, "preempt members", w.preempt)
	add(1, "fill the nodes", w.fillNodes)
	add(25, "break writes", w.breakWrites)
	add(2, "pause the leader", func(*app) { w.note("pause %d", w.schedulers.pauseLeader()) })
	if len(deck) != deckSize {
		w.t.Fatalf("the deck has %d cards, and deckSize is %d", len(deck), deckSize)
	}
	plan.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

func (w *world) play(action action, plan *rand.Rand) {
	apps := slices.DeleteFunc(slices.Clone(w.apps), func(a *app) bool {
		return len(action.only) > 0 && !slices.Contains(action.only, a.prefix)
	})
	w.played[action.name]++
	action.do(pick(plan, apps))
}

// encore is an action that is sure to show the checker something on a calm cluster.
type encore struct {
	shows  checker.Sighting
	action action
}

func (w *world) encores() []encore {
	relaunch := newAction("relaunch", w.relaunch, guarded)
	return []encore{
		{checker.Foundings, relaunch},
		{checker.Joins, relaunch},
		{checker.JoinWaits, relaunch},
		{checker.Evictions, newAction("evict", w.evictSeveral, steady)},
		{checker.Rolls, newAction("roll", w.rollWidely, steady)},
		{checker.PassesUsed, newAction("roll", w.rollWidely, steady)},
		{checker.Mends, newAction("roll", w.rollBadly, tied)},
		{checker.Holds, newAction("hold", w.hold, tied)},
		{checker.FailedChecks, newAction("fail a check", w.failCheck, steady)},
		{checker.Swaps, newAction("swap a policy", w.swapPolicy, nomad)},
		{checker.ScaleIns, newAction("scale in", w.scaleInByOne, tied)},
		{checker.ReplaceSteps, newAction("replace", w.toItsEnd(w.replaceLine), tied)},
		{checker.ScaleSteps, newAction("scale by command", w.toItsEnd(w.scaleLine), tied)},
		{checker.MoveSteps, newAction("move", w.toItsEnd(w.moveLine), tied)},
		{checker.RebalanceSteps, newAction("rebalance", w.toItsEnd(w.unevenLine, w.rebalanceLine), tied)},
		{checker.Moves, newAction("assign", w.assign, aliased)},
		{checker.Ungatings, newAction("toggle a gate", w.gateAndWait, web)},
		{checker.Adoptions, newAction("adopt", w.adopt, zonal)},
		{checker.Preemptions, newAction("preempt members", w.preempt)},
		{checker.Displacings, newAction("fill the nodes", w.fillNodes)},
		{checker.Restorations, newAction("restore a backup", w.restoreBackup, ring)},
		{checker.Reattachings, newAction("attach volumes again", w.reattach, ring)},
	}
}

// gateAndWait keeps a cluster whose controllers have yet to act from passing as at rest.
func (w *world) gateAndWait(a *app) {
	w.toggleGate(a)
	w.later(2*time.Second, func() {})
}
