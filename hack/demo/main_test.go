package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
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

	for ordinal := range 6 {
		rack := ordinal%3 + 1
		for example, zone := range map[string]byte{"three-zones": "bcd"[ordinal%3], "one-zone": 'b'} {
			row := fmt.Sprintf(`(?m)^\s*%s-%d\s+rack%d\s+node-%[4]c\d\s+us-east1-%[4]c\b`, example, ordinal, rack, zone)
			if !regexp.MustCompile(row).MatchString(out.String()) {
				t.Errorf("no row matches %s", row)
			}
		}
	}
	if t.Failed() {
		t.Log(&out)
	}
	wantNothingLeft(t, temp)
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
