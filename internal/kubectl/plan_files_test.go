package kubectl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	policyFile = "apiVersion: bulkhead.dev/v1alpha1\nkind: IsolationPolicy\nmetadata: {name: db}\n"
	policyJSON = `{"apiVersion": "bulkhead.dev/v1alpha1", "kind": "IsolationPolicy", "metadata": {"name": "db"}}`
	setFile    = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: web}\n"
)

func TestReadProposals(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(policyFile)
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := strings.Replace(policyFile, "{name", "{namespace: other, name", 1)
	for _, tc := range []struct {
		name, file string
		enforce    bool
		want       string
	}{
		{name: "YAML", file: policyFile, want: "ns [db];"},
		{name: "JSON", file: policyJSON, want: "ns [db];"},
		{name: "a List", file: `{"apiVersion": "v1", "kind": "List", "items": [` + policyJSON + `]}`, want: "ns [db];"},
		{name: "a BOM and CRLF", file: "\ufeff" + strings.ReplaceAll(policyFile+"---\n"+setFile, "\n", "\r\n"), want: "ns [db] web*1;"},
		{name: "UTF-16, as PowerShell redirects", file: utf16, want: "ns [db];"},
		{name: "empty documents and other kinds", file: "---\n# note\n---\n{apiVersion: v1, kind: Service}\n---\n" + policyFile, want: "ns [db];"},
		{name: "two namespaces", file: policyFile + "---\n" + elsewhere, want: "ns [db];other [db];"},
		{name: "a policy that only a set names", file: setFile + "spec: {replicas: 0, template: {metadata: {labels: {bulkhead.dev/policy: p}}}}", want: "ns [p] web*0;"},
		{name: "a namespace against the flag", file: elsewhere, enforce: true, want: `is in namespace "other", but --namespace is "ns"`},
		{name: "a misspelt field of a set", file: setFile + "spec: {replica: 3}", want: `unknown field "spec.replica"`},
		{name: "a quoted number", file: setFile + `spec: {replicas: "3"}`, want: "spec.replicas of type int32"},
		{name: "negative replicas", file: setFile + "spec: {replicas: -1}", want: "spec.replicas is negative"},
		{name: "too many replicas", file: setFile + "spec: {replicas: 1001, template: {metadata: {labels: {bulkhead.dev/policy: p}}}}", want: "limit of 1000"},
		{name: "no name", file: "{apiVersion: apps/v1, kind: StatefulSet}\n", want: "metadata.name is required"},
		{name: "broken YAML", file: policyFile + "spec: [", want: "line 4"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "file.yaml")
			if err := os.WriteFile(file, []byte(tc.file), 0o600); err != nil {
				t.Fatal(err)
			}
			proposals, err := readProposals([]string{file}, "ns", tc.enforce)
			if err != nil {
				if !strings.Contains(err.Error(), tc.want) {
					t.Errorf("got the error %q, want %q", err, tc.want)
				}
				return
			}
			var got string
			for _, p := range proposals {
				got += fmt.Sprint(p.namespace, " ", p.policyNames())
				for _, set := range p.sets {
					got += fmt.Sprintf(" %s*%d", set.Name, *set.Spec.Replicas)
				}
				got += ";"
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
