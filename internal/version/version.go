// Package version holds Bulkhead's own version. It is kept apart from
// component-base's, which sets the Kubernetes version that a binary acts as.
package version

// version is set by the linker.
var version = "devel"

// Get returns the version that this binary was built as.
func Get() string { return version }
