// Package compat checks that the CRD fields, flags, chart values and metrics of
// the last release are still there. It starts no server, and `make test-unit` runs it.
package compat

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/manifests"
)

var update = flag.Bool("update", false, "write the baselines from this tree, for a release")

func TestReleasedCRDFieldsStay(t *testing.T) {
	checkBaseline(t, "crd.txt", crdFields(t, manifests.CRD()))
}

func TestReleasedChartValuesStay(t *testing.T) {
	checkBaseline(t, "chart.txt", chartValues(t, readFile(t, chartSchema)))
}

func TestReleasedFlagsStay(t *testing.T) {
	checkBaseline(t, "flags.txt", slices.Concat(schedulerFlags(), pluginFlags(t)))
}

func TestReleasedMetricsStay(t *testing.T) {
	checkBaseline(t, "metrics.txt", metrics(t))
}

// checkBaseline fails for each line of a baseline that is not among the current ones.
func checkBaseline(t *testing.T, name string, current []string) {
	t.Helper()
	if len(current) == 0 {
		t.Fatalf("found nothing to compare with %s", name)
	}
	if *update {
		text := strings.Join(sets.List(sets.New(current...)), "\n") + "\n"
		must(t, os.WriteFile("testdata/"+name, []byte(text), 0o644))
	}
	for _, line := range missing(t, name, current) {
		t.Errorf("released, but now gone or changed: %s", line)
	}
}

func missing(t *testing.T, baseline string, current []string) []string {
	t.Helper()
	released := strings.Split(strings.TrimSpace(string(readFile(t, "testdata/"+baseline))), "\n")
	return sets.List(sets.New(released...).Delete(current...))
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
