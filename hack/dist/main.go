// Command dist packs built binaries into archives, and writes a krew manifest
// and checksums beside them. Run it through `make dist`.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const checksumsFile = "SHA256SUMS"

type options struct {
	version, url, binaries, out string
}

func main() {
	var o options
	flag.StringVar(&o.version, "version", "", "the version, as v1.2.3")
	flag.StringVar(&o.url, "url", "", "where the archives will be served, for the krew manifest")
	flag.StringVar(&o.binaries, "binaries", "", "the directory that holds OS_ARCH/COMMAND")
	flag.StringVar(&o.out, "out", "", "the directory to write to")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.binaries == "" || o.out == "" {
		return errors.New("-binaries and -out are required")
	}
	if _, err := version.ParseSemantic(o.version); err != nil || !strings.HasPrefix(o.version, "v") {
		return fmt.Errorf("version %q is not of the form v1.2.3, which krew requires", o.version)
	}
	binaries, err := filepath.Glob(filepath.Join(o.binaries, "*_*", "*"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.out, 0o755); err != nil {
		return err
	}
	var plugins []archive
	for _, binary := range binaries {
		a, err := pack(binary, o.version, o.out)
		if err != nil {
			return fmt.Errorf("packing %s: %w", binary, err)
		}
		if a.command() == pluginCommand {
			plugins = append(plugins, a)
		}
	}
	if len(plugins) == 0 {
		return fmt.Errorf("%s holds no OS_ARCH/%s", o.binaries, pluginCommand)
	}
	if err := writeKrewManifest(plugins, o); err != nil {
		return err
	}
	return writeChecksums(o.out)
}

// writeChecksums covers every file in dir, in the format of sha256sum.
func writeChecksums(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var lines []byte
	for _, entry := range entries {
		if entry.Name() == checksumsFile {
			continue
		}
		sum, err := checksum(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%s  %s\n", sum, entry.Name())
	}
	return os.WriteFile(filepath.Join(dir, checksumsFile), lines, 0o644)
}

func checksum(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(content)), nil
}
