// Command reference writes the policy reference from the CRD's schema. Run it
// through `make generate`.
package main

import (
	"fmt"
	"os"

	"bulkhead.dev/bulkhead/manifests"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: reference FILE")
		os.Exit(2)
	}
	page, err := render(manifests.CRD())
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(page), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}
