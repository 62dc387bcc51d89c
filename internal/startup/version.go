package startup

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
)

// VersionReader is a discovery client.
type VersionReader interface {
	ServerVersionWithContext(context.Context) (*apiversion.Info, error)
}

// ServerVersion returns the minor version of Kubernetes that the API server acts as.
func ServerVersion(ctx context.Context, client VersionReader) (serving *version.Version, err error) {
	var server *apiversion.Info
	err = Retry(ctx, func(ctx context.Context) (err error) {
		server, err = client.ServerVersionWithContext(ctx)
		return err
	})
	if err == nil {
		// A server may itself emulate an older version, and vendors append "+".
		serving, err = version.ParseMajorMinor(cmp.Or(server.EmulationMajor, server.Major) + "." + cmp.Or(server.EmulationMinor, server.Minor))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the API server's version: %w", err)
	}
	return serving, nil
}
