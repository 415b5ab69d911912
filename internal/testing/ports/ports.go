// Package ports reserves a port for a test that must name it before something binds it, bind it
// twice, find it closed, or get no datagram that was meant for its last user.
//
// Binding port 0 and closing the socket does not do that. The system may give the port to any
// other socket, and a process that is just being started keeps the closed socket open until its exec.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// No system gives these ports to a socket that asks for any port. Each is reserved by listening
// on the one that is count above it, which excludes other processes too.
const (
	first = 12000
	count = 2000
)

// Claim returns a TCP and UDP port that no other test uses until release is called.
func Claim() (port int, release func(), err error) {
	for range 100 {
		port = first + rand.IntN(count)
		var lock *net.TCPListener
		if lock, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port + count}); err == nil {
			return port, func() { _ = lock.Close() }, nil
		}
	}
	return 0, nil, fmt.Errorf("reserving a port: %w", err)
}

// Reserve is [Claim] until the end of the test.
func Reserve(t testing.TB) int {
	t.Helper()
	port, release, err := Claim()
	require.NoError(t, err)
	t.Cleanup(release)
	return port
}

// Loopback returns the address of a reserved port on 127.0.0.1.
func Loopback(t testing.TB) string {
	t.Helper()
	return fmt.Sprint("127.0.0.1:", Reserve(t))
}
