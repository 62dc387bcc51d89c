package chaos_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// schedulers keeps two scheduler processes running, as a Deployment would.
type schedulers struct {
	t     *testing.T
	env   *cluster.Env
	proxy *cluster.Proxy
	race  bool

	running [2]*cluster.Scheduler
	// deposed is a leader that was paused, until it exits. It goes on saying that it leads.
	deposed *cluster.Scheduler
	paused  bool
	// all includes those that have ended.
	all                       []*cluster.Scheduler
	kills, pauses, lostLeases int
}

func (s *schedulers) startPair(race bool) {
	s.race = race
	for i := range s.running {
		s.start(i)
		s.env.Must(s.running[i].WaitReady(s.t.Context()))
	}
}

func (s *schedulers) start(i int) {
	scheduler, err := s.env.Cluster.StartScheduler(s.t.Context(), cluster.SchedulerOptions{
		Race:  s.race,
		Proxy: s.proxy,
		Flags: []string{
			"--v=2", "--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s", "--leader-elect-retry-period=250ms",
			// A new leader starts the budget's cooling again, so a minute of it would never end.
			fmt.Sprint("--unsafe-timer-speedup=", checker.Speedup),
		},
	})
	s.env.Must(err)
	s.running[i], s.all = scheduler, append(s.all, scheduler)
}

// leader returns the index of the scheduler that leads, or -1.
func (s *schedulers) leader() int {
	return slices.IndexFunc(s.running[:], func(scheduler *cluster.Scheduler) bool {
		if scheduler == s.deposed {
			return false
		}
		leads, _ := scheduler.Leads(s.t.Context()) // One that is still starting does not answer.
		return leads
	})
}

// awaitLeader waits until there is a leader and none that is deposed, and returns its index.
func (s *schedulers) awaitLeader() (i int) {
	s.env.Eventually(func() error {
		s.tend()
		if i = s.leader(); i < 0 || s.deposed != nil {
			return errors.New("no scheduler leads, or a deposed one still runs")
		}
		return nil
	})
	return i
}

// killLeader replaces the leader, and returns its PID.
func (s *schedulers) killLeader() (pid int) {
	i := s.awaitLeader()
	pid = s.running[i].PID()
	s.running[i].Kill()
	s.kills++
	s.start(i)
	return pid
}

// pauseLeader freezes the leader, and returns its PID. Actions go on meanwhile,
// so that it has work waiting when tend resumes it.
func (s *schedulers) pauseLeader() (pid int) {
	s.deposed, s.paused = s.running[s.awaitLeader()], true
	s.env.Must(s.deposed.Pause())
	return s.deposed.PID()
}

// tend resumes a paused leader once the standby leads, and replaces one that has
// lost its Lease, as a busy machine can also cause. No other exit is acceptable.
func (s *schedulers) tend() {
	if s.paused && s.leader() >= 0 {
		s.env.Must(s.deposed.Resume())
		s.paused = false
		s.pauses++
	}
	for i, scheduler := range s.running {
		if !scheduler.Exited() {
			continue
		}
		if !strings.Contains(scheduler.Log(), "Leaderelection lost") {
			s.t.Fatalf("scheduler %d ended by itself:\n%s", scheduler.PID(), scheduler.LogTail(80))
		}
		if scheduler == s.deposed {
			s.deposed, s.paused = nil, false
		} else {
			s.lostLeases++
		}
		s.start(i)
	}
}

// audit fails the test on a data race, or a panic that did not end the process.
func (s *schedulers) audit() {
	for _, scheduler := range s.all {
		if report := troubleIn(scheduler.Log()); report != "" {
			s.t.Errorf("scheduler %d: %s", scheduler.PID(), report)
		}
	}
}
