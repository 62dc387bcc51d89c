package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

const (
	pluginCommand = "kubectl-bulkhead"
	// Krew requires the file to be named after the plugin.
	krewFile = "bulkhead.yaml"

	krewHeader = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: bulkhead
spec:
  version: %s
  shortDescription: Inspect and plan Bulkhead isolation groups
  description: |
    Shows the groups, members and seeds of an IsolationPolicy, tries an edit
    against the live cluster, and moves seeds off a node before maintenance.
  platforms:
`
	krewPlatform = `  - selector:
      matchLabels: {os: %s, arch: %s}
    uri: %q
    sha256: %q
    bin: %s
`
)

// writeKrewManifest lists the plugin's archives. Without a URL it names bare
// files, which is enough for `kubectl krew install --archive`.
func writeKrewManifest(plugins []archive, o options) error {
	manifest := fmt.Appendf(nil, krewHeader, o.version)
	for _, a := range plugins {
		uri, err := url.JoinPath(o.url, a.name)
		if err != nil {
			return err
		}
		sum, err := checksum(filepath.Join(o.out, a.name))
		if err != nil {
			return err
		}
		manifest = fmt.Appendf(manifest, krewPlatform, a.os, a.arch, uri, sum, a.binary)
	}
	return os.WriteFile(filepath.Join(o.out, krewFile), manifest, 0o644)
}
