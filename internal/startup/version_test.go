package startup

import (
	"context"
	"fmt"
	"strings"
	"testing"

	apiversion "k8s.io/apimachinery/pkg/version"
)

type server apiversion.Info

func (s server) ServerVersionWithContext(context.Context) (*apiversion.Info, error) {
	return new(apiversion.Info(s)), nil
}

func TestServerVersion(t *testing.T) {
	for want, s := range map[string]server{
		"1.37 <nil>":                             {Major: "1", Minor: "37"},
		"1.35 <nil>":                             {Major: "1", Minor: "35+"},
		"1.36 <nil>":                             {Major: "1", Minor: "37", EmulationMajor: "1", EmulationMinor: "36"},
		"<nil> reading the API server's version": {},
	} {
		if got := fmt.Sprintln(ServerVersion(t.Context(), s)); !strings.HasPrefix(got, want) {
			t.Errorf("%+v gives %q, want %q", s, got, want)
		}
	}
}
