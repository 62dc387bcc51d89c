package scheduler

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

func TestVersionToEmulate(t *testing.T) {
	for name, tc := range map[string]struct {
		server, want, wantErr string
	}{
		"same":    {server: "1.37", want: "1.37"},
		"oldest":  {server: "1.34", want: "1.34"},
		"newer":   {server: "1.38", want: "1.37"},
		"too old": {server: "1.33", wantErr: "Kubernetes 1.33, and this scheduler needs 1.34 to 1.37"},
	} {
		got, err := versionToEmulate(version.MustParseMajorMinor(tc.server), version.MustParse("1.37.3"))
		if got != tc.want || (err == nil) != (tc.wantErr == "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
			t.Errorf("%s: got %q and %v, want %q and %q", name, got, err, tc.want, tc.wantErr)
		}
	}
}
