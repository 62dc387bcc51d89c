package cluster

import (
	"net"
	"testing"
)

func TestAFreePortIsHandedOutOnce(t *testing.T) {
	// Among this many, ports that were merely closed would repeat.
	const n = 500
	seen := map[string]bool{}
	for range n {
		port, err := freePort()
		if err != nil || seen[port] {
			t.Fatalf("got %v and error %v, after %d ports", port, err, len(seen))
		}
		seen[port] = true
		listener, err := net.Listen("tcp", loopback+":"+port)
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
	}
}
