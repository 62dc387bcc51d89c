package install

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMakeInstallGivesBinariesThatReportTheirVersion(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "a prefix")
	install := exec.CommandContext(t.Context(), "make", "-C", installed.Root(), "install", "PREFIX="+prefix, "VERSION=v1.2.3")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, command := range []string{"bulkhead-scheduler", "kubectl-bulkhead"} {
		out, err := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin", command), "--version").CombinedOutput()
		if got := string(out); err != nil || !strings.HasPrefix(got, command+" ") || !strings.HasSuffix(got, " v1.2.3\n") {
			t.Errorf("%s --version printed %q, with error %v", command, got, err)
		}
	}
}
