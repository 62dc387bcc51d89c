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
		ports, err := freePorts(1)
		if err != nil || seen[ports[0]] {
			t.Fatalf("got %v and error %v, after %d ports", ports, err, len(seen))
		}
		seen[ports[0]] = true
		listener, err := net.Listen("tcp", loopback+":"+ports[0])
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
	}
}
