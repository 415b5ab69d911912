//go:build unix

package faults_test

import (
	"net"
	"time"
)

// relay makes address lead to target over a slow link, until the process ends. On bare loopback a
// commit takes under a millisecond, and few faults would fall between the steps of a handover.
func relay(address, target string, delay time.Duration) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil { // the server is still starting
				_ = near.Close()
				continue
			}
			go forward(far, near, delay)
			go forward(near, far, delay)
		}
	}()
	return nil
}

// forward holds each byte for one or two delays.
func forward(to, from net.Conn, delay time.Duration) {
	defer to.Close()
	buffer := make([]byte, 256<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		time.Sleep(delay)
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
