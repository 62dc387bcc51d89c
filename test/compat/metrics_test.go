package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/controller"
	"bulkhead.dev/bulkhead/internal/index"
)

// metrics lists what a Reporter registers, as "name{label,label}". test/upgrade
// shows that the running scheduler serves the same.
func metrics(t *testing.T) []string {
	registry := prometheus.NewRegistry()
	_, err := controller.NewReporter(&events.FakeRecorder{}, registry, index.New(clock.RealClock{}, 1))
	must(t, err)
	return metricsIn(registry)
}

// metricsIn reads descriptions, because a scrape omits a metric that has no series yet.
func metricsIn(collector prometheus.Collector) (lines []string) {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		collector.Describe(descriptions)
		close(descriptions)
	}()
	// A Desc has no accessors.
	pattern := regexp.MustCompile(`^Desc\{fqName: "(\w+)".*variableLabels: \{(.*)\}\}$`)
	for description := range descriptions {
		lines = append(lines, pattern.ReplaceAllString(description.String(), "$1{$2}"))
	}
	return lines
}

func TestALostMetricOrLabelIsFound(t *testing.T) {
	registry := prometheus.NewRegistry()
	for name, labels := range map[string][]string{
		"bulkhead_members":         {"namespace", "policy"},
		"bulkhead_members_waiting": {"policy"},
	} {
		registry.MustRegister(prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name}, labels))
	}
	lost := missing(t, "metrics.txt", metricsIn(registry))
	for name, want := range map[string]bool{
		"bulkhead_members": false, "bulkhead_members_waiting": true, "bulkhead_shared_domains": true,
	} {
		got := slices.ContainsFunc(lost, func(line string) bool { return strings.HasPrefix(line, name+"{") })
		if got != want {
			t.Errorf("%s is reported as lost: %t, want %t", name, got, want)
		}
	}
}
