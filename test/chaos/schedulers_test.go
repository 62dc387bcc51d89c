package chaos_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/test/cluster"
)

// schedulers keeps two scheduler processes running, as a Deployment would.
type schedulers struct {
	t     *testing.T
	env   *cluster.Env
	proxy *cluster.Proxy
	race  bool

	running [2]*cluster.Scheduler
	// all includes those that have ended.
	all               []*cluster.Scheduler
	kills, lostLeases int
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
		Flags: []string{"--v=2", "--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s", "--leader-elect-retry-period=250ms"},
	})
	s.env.Must(err)
	s.running[i], s.all = scheduler, append(s.all, scheduler)
}

// killLeader waits for there to be a leader, replaces it, and returns its PID.
func (s *schedulers) killLeader() (pid int) {
	s.env.Eventually(func() error {
		s.revive()
		for i, scheduler := range s.running {
			// One that is still starting does not answer.
			if leads, _ := scheduler.Leads(s.t.Context()); leads {
				pid = scheduler.PID()
				scheduler.Kill()
				s.kills++
				s.start(i)
				return nil
			}
		}
		return errors.New("no scheduler leads")
	})
	return pid
}

// revive replaces a scheduler that a busy machine made miss its short Lease.
// No other exit is acceptable.
func (s *schedulers) revive() {
	for i, scheduler := range s.running {
		if !scheduler.Exited() {
			continue
		}
		if !strings.Contains(scheduler.Log(), "Leaderelection lost") {
			s.t.Fatalf("scheduler %d ended by itself:\n%s", scheduler.PID(), scheduler.LogTail(80))
		}
		s.lostLeases++
		s.start(i)
	}
}

// audit fails the test on a data race, or a panic that did not end the process.
func (s *schedulers) audit() {
	trouble := regexp.MustCompile(`(?:WARNING: DATA RACE|Observed a panic|\npanic: |\nfatal error: )(?:.*\n){0,60}`)
	for _, scheduler := range s.all {
		if report := trouble.FindString(scheduler.Log()); report != "" {
			s.t.Errorf("scheduler %d: %s", scheduler.PID(), report)
		}
	}
}
