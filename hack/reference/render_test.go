package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRender(t *testing.T) {
	crd, err := os.ReadFile("testdata/crd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/want.md")
	if err != nil {
		t.Fatal(err)
	}
	got, err := render(crd)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("page (-want +got):\n%s", diff)
	}
}

func TestRenderRefusesASecondVersion(t *testing.T) {
	_, err := render([]byte("spec: {versions: [{name: v1}, {name: v2}]}"))
	if err == nil || !strings.Contains(err.Error(), "exactly one version") {
		t.Errorf("got error %v", err)
	}
}
