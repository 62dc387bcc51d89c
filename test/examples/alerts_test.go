package examples

import (
	"fmt"
	"regexp"
	"testing"
)

func TestAlertsNameMetricsThatTheSchedulerServes(t *testing.T) {
	s := newScene(t)
	s.AddZones(1, zoneB, zoneC, zoneD)
	s.apply("three-zones.yaml")
	alerts, err := shared.Manifest("manifests/chart/files/alerts.yaml")
	s.Must(err)
	names := regexp.MustCompile(`\b(bulkhead|leader_election)_\w+`).FindAllString(string(alerts), -1)
	if len(names) == 0 {
		t.Fatal("the alerts name no metric")
	}
	s.Eventually(func() error {
		metrics, err := s.scheduler.Metrics(t.Context())
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, found := metrics.Sum(name); !found {
				return fmt.Errorf("the scheduler serves no %s", name)
			}
		}
		return nil
	})
}
