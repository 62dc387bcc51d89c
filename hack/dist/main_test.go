package main

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	chart         = "bulkhead-1.2.3.tgz"
	scheduler     = "bulkhead-scheduler_v1.2.3_linux_amd64.tar.gz"
	darwinPlugin  = "kubectl-bulkhead_v1.2.3_darwin_arm64.tar.gz"
	windowsPlugin = "kubectl-bulkhead_v1.2.3_windows_amd64.zip"
)

func newOptions(t *testing.T) options {
	t.Helper()
	root := t.TempDir()
	check(t, os.CopyFS(root, fstest.MapFS{
		"bin/linux_amd64/bulkhead-scheduler":     {Data: []byte("#!/bin/sh\necho scheduler\n")},
		"bin/darwin_arm64/kubectl-bulkhead":      {Data: []byte("darwin")},
		"bin/windows_amd64/kubectl-bulkhead.exe": {Data: []byte("windows")},
		"out/" + chart:                           {Data: []byte("chart")},
	}))
	return options{version: "v1.2.3", binaries: filepath.Join(root, "bin"), out: filepath.Join(root, "out")}
}

func TestArchivesUnpack(t *testing.T) {
	o := newOptions(t)
	check(t, run(o))

	dir := t.TempDir()
	check(t, exec.Command("tar", "-xzf", filepath.Join(o.out, scheduler), "-C", dir).Run())
	if output, err := exec.Command(filepath.Join(dir, "bulkhead-scheduler")).Output(); string(output) != "scheduler\n" {
		t.Errorf("the unpacked scheduler printed %q, with error %v", output, err)
	}

	files, err := zip.OpenReader(filepath.Join(o.out, windowsPlugin))
	check(t, err)
	defer files.Close()
	if content, err := fs.ReadFile(files, "kubectl-bulkhead.exe"); string(content) != "windows" {
		t.Errorf("the zip holds %q, with error %v", content, err)
	}
}

func TestChecksumsCoverEveryFile(t *testing.T) {
	o := newOptions(t)
	check(t, run(o))

	var want []byte
	for _, name := range []string{chart, scheduler, "bulkhead.yaml", darwinPlugin, windowsPlugin} {
		want = fmt.Appendf(want, "%x  %s\n", sha256.Sum256(read(t, o, name)), name)
	}
	// A second run must change no archive, and must not list the list.
	check(t, run(o))
	if diff := cmp.Diff(string(want), string(read(t, o, "SHA256SUMS"))); diff != "" {
		t.Errorf("checksums (-want +got):\n%s", diff)
	}
}

func TestKrewManifest(t *testing.T) {
	type platform struct {
		Selector         metav1.LabelSelector
		URI, SHA256, Bin string
	}
	type spec struct {
		Version   string
		Platforms []platform
	}
	for url, prefix := range map[string]string{"": "", "https://example.com/v1.2.3/": "https://example.com/v1.2.3/"} {
		o := newOptions(t)
		o.url = url
		check(t, run(o))

		entry := func(goos, arch, name, bin string) platform {
			return platform{
				Selector: metav1.LabelSelector{MatchLabels: map[string]string{"os": goos, "arch": arch}},
				URI:      prefix + name,
				SHA256:   fmt.Sprintf("%x", sha256.Sum256(read(t, o, name))),
				Bin:      bin,
			}
		}
		want := spec{"v1.2.3", []platform{
			entry("darwin", "arm64", darwinPlugin, "kubectl-bulkhead"),
			entry("windows", "amd64", windowsPlugin, "kubectl-bulkhead.exe"),
		}}
		var got struct{ Spec spec }
		check(t, yaml.Unmarshal(read(t, o, "bulkhead.yaml"), &got))
		if diff := cmp.Diff(want, got.Spec); diff != "" {
			t.Errorf("with the URL %q (-want +got):\n%s", url, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	tests := []struct {
		name string
		edit func(*options)
		want string
	}{
		{"a version without its v", func(o *options) { o.version = "1.2.3" }, `"1.2.3" is not of the form`},
		{"a version that is not semantic", func(o *options) { o.version = "v1.2" }, `"v1.2" is not of the form`},
		{"no binaries", func(o *options) { o.binaries = o.out }, "holds no OS_ARCH/kubectl-bulkhead"},
		{"no output directory", func(o *options) { o.out = "" }, "are required"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			o := newOptions(t)
			tt.edit(&o)
			if err := run(o); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got error %v, want %q", err, tt.want)
			}
		})
	}
}

func read(t *testing.T, o options, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(o.out, name))
	check(t, err)
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
