package cluster

import (
	"net"
	"strconv"
)

// freePorts returns n distinct loopback ports for servers that start soon.
func freePorts(n int) (ports []string, err error) {
	ports = make([]string, n)
	for i := range ports {
		if ports[i], err = reservePort(); err != nil {
			return nil, err
		}
	}
	return ports, nil
}

// reservePort leaves a free port in TIME_WAIT. For a minute the kernel offers
// it to nobody else, while a server that names it may still listen there.
func reservePort() (string, error) {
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
