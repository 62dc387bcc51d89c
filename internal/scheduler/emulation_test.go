package scheduler

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
)

func TestVersionToEmulate(t *testing.T) {
	for name, tc := range map[string]struct {
		server        apiversion.Info
		want, wantErr string
	}{
		"same":            {server: apiversion.Info{Major: "1", Minor: "37"}, want: "1.37"},
		"oldest":          {server: apiversion.Info{Major: "1", Minor: "34"}, want: "1.34"},
		"vendor's suffix": {server: apiversion.Info{Major: "1", Minor: "35+"}, want: "1.35"},
		"emulating":       {server: apiversion.Info{Major: "1", Minor: "37", EmulationMajor: "1", EmulationMinor: "36"}, want: "1.36"},
		"newer":           {server: apiversion.Info{Major: "1", Minor: "38"}, want: "1.37"},
		"too old":         {server: apiversion.Info{Major: "1", Minor: "33"}, wantErr: "Kubernetes 1.33, and this scheduler needs 1.34 to 1.37"},
		"no version":      {wantErr: "reading the API server's version"},
	} {
		got, err := versionToEmulate(&tc.server, version.MustParse("1.37.3"))
		if got != tc.want || (err == nil) != (tc.wantErr == "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
			t.Errorf("%s: got %q and %v, want %q and %q", name, got, err, tc.want, tc.wantErr)
		}
	}
}
