package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func TestDemoPrintsThePlacementAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var out strings.Builder
	if err := run(t.Context(), &out, false); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}

	rows, seeds := parseRows(out.String()), 0
	for ordinal := range 6 {
		for example, letter := range map[string]byte{"three-zones": "bcd"[ordinal%3], "one-zone": 'b'} {
			pod := fmt.Sprint(example, "-", ordinal)
			got, want := rows[pod], fmt.Sprintf("rack%d us-east1-%[2]c node-%[2]c", ordinal%3+1, letter)
			if !strings.HasPrefix(got, want) {
				t.Errorf("the row of %s is %q, want it to begin %q", pod, got, want)
			}
			seeds += strings.Count(got, "seed")
		}
	}
	if seeds != 6 {
		t.Errorf("%d rows show a seed, want one for each of six groups", seeds)
	}
	if t.Failed() {
		t.Log(&out)
	}
	wantNothingLeft(t, temp)
}

// parseRows returns each Ready pod's "group zone node seed". The tables leave
// out a cell that repeats the one above.
func parseRows(text string) map[string]string {
	rows, place := map[string]string{}, make([]string, 3)
	for line := range strings.Lines(text) {
		cells := strings.Fields(line)
		if pod := slices.Index(cells, "Ready") - 1; pod >= 0 && pod <= len(place) {
			copy(place[len(place)-pod:], cells[:pod])
			rows[cells[pod]] = strings.Join(slices.Concat(place, cells[pod+2:]), " ")
		}
	}
	return rows
}

func TestSandboxServesUntilInterrupted(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, writer, true)
		writer.Close()
	}()

	pods := 0
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		if _, kubeconfig, found := strings.Cut(lines.Text(), "export KUBECONFIG="); found {
			var err error
			if pods, err = countPods(ctx, kubeconfig); err != nil {
				t.Error(err)
			}
			interrupt()
		}
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	if pods != 12 {
		t.Errorf("the printed kubeconfig shows %d pods, want the examples' 12", pods)
	}
	wantNothingLeft(t, temp)
}

func countPods(ctx context.Context, kubeconfig string) (int, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return 0, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return 0, err
	}
	pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	return len(pods.Items), nil
}

func wantNothingLeft(t *testing.T, temp string) {
	t.Helper()
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child process is left: wait returned %v", err)
	}
	if files, err := os.ReadDir(temp); err != nil || len(files) > 0 {
		t.Errorf("temporary files are left: %v, %v", files, err)
	}
}
