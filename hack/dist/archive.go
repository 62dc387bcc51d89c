package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// archive is a file that holds one binary for one platform.
type archive struct {
	name, binary, os, arch string
}

func (a archive) command() string { return strings.TrimSuffix(a.binary, ".exe") }

// pack archives the binary at OS_ARCH/COMMAND into dir.
func pack(path, version, dir string) (archive, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return archive{}, err
	}
	a := archive{binary: filepath.Base(path)}
	a.os, a.arch, _ = strings.Cut(filepath.Base(filepath.Dir(path)), "_")
	write, extension := writeTarGz, "tar.gz"
	if a.os == "windows" {
		write, extension = writeZip, "zip"
	}
	a.name = fmt.Sprintf("%s_%s_%s_%s.%s", a.command(), version, a.os, a.arch, extension)

	var packed bytes.Buffer
	if err := write(&packed, a.binary, content); err != nil {
		return archive{}, err
	}
	return a, os.WriteFile(filepath.Join(dir, a.name), packed.Bytes(), 0o644)
}

// modified is fixed, so that one binary always gives one checksum.
func modified() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

func writeTarGz(out io.Writer, name string, content []byte) error {
	compressed := gzip.NewWriter(out)
	w := tar.NewWriter(compressed)
	if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content)), ModTime: modified()}); err != nil {
		return err
	}
	_, err := w.Write(content)
	return errors.Join(err, w.Close(), compressed.Close())
}

func writeZip(out io.Writer, name string, content []byte) error {
	w := zip.NewWriter(out)
	file, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified()})
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, w.Close())
}
