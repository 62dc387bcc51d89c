// Command image wraps a static bulkhead-scheduler in a container image, with no
// daemon and no base image. It lives in the tools' module to keep registry
// clients out of the product's. Run it through `make image`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// localRepository names an image that is not pushed.
const localRepository = "localhost/bulkhead-scheduler"

type options struct {
	binary, version, out, push string
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "", "a static Linux build of bulkhead-scheduler")
	flag.StringVar(&o.version, "version", "", "its version, which is also the default tag")
	flag.StringVar(&o.out, "out", "", "the tarball to write")
	flag.StringVar(&o.push, "push", "", "where to push the image, as HOST/REPOSITORY[:TAG]")
	flag.Parse()
	if err := run(context.Background(), o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, stdout io.Writer) error {
	if o.binary == "" || o.version == "" || o.out == "" {
		return errors.New("-binary, -version and -out are required")
	}
	tag, err := parseTag(o.push, o.version)
	if err != nil {
		return err
	}
	image, err := build(o.binary, o.version)
	if err != nil {
		return err
	}
	if err := tarball.WriteToFile(o.out, tag, image); err != nil {
		return fmt.Errorf("writing %s: %w", o.out, err)
	}
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Wrote %s as %s, for %s\n", o.out, tag.Name(), config.Platform())
	if o.push == "" {
		return nil
	}
	if err := remote.Write(tag, image, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag.Name(), err)
	}
	digest, err := image.Digest()
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Pushed %s@%s\n", tag.Name(), digest)
	return nil
}

// parseTag assumes no registry, so that a short name is never pushed to a public one.
func parseTag(push, version string) (name.Tag, error) {
	reference := cmp.Or(push, localRepository)
	tag, err := name.NewTag(reference, name.WithDefaultRegistry(""), name.WithDefaultTag(version))
	if err != nil {
		return name.Tag{}, fmt.Errorf("image name %q: %w", reference, err)
	}
	if push != "" && tag.RegistryStr() == "" {
		return name.Tag{}, fmt.Errorf("image name %q has no registry: write it as HOST/REPOSITORY", push)
	}
	return tag, nil
}
