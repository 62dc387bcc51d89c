package cluster

import (
	"net"
	"strconv"
)

// freePort returns a loopback port for a server that starts soon. It is left in
// TIME_WAIT: for a minute the kernel offers it to nobody else, while a server
// that names it may still listen there.
func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return "", err
	}
	// The side that closes first is the one that waits.
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), server.Close()
}
