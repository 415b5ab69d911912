package main

import (
	"net"
	"sync/atomic"

	"github.com/kagami/kagami/transport/kcp"
)

// Sizes on IPv4 over Ethernet. TCP's are with timestamps.
const (
	udpHeaders   = 28
	tcpHeaders   = 52
	segmentBytes = 1500 - tcpHeaders
)

// traffic is what has passed the server's sockets.
type traffic struct {
	in, out flow
	headers uint64 // bytes that IP and UDP or TCP add to each datagram
}

type flow struct{ datagrams, bytes uint64 }

func (f flow) since(old flow) flow { return flow{f.datagrams - old.datagrams, f.bytes - old.bytes} }
func (f flow) meanSize() int       { return max(1, int(f.bytes/max(1, f.datagrams))) }

func (t traffic) since(old traffic) traffic {
	return traffic{t.in.since(old.in), t.out.since(old.out), t.headers}
}

func datagramTraffic(s kcp.Stats) traffic {
	return traffic{flow{s.DatagramsReceived, s.BytesReceived}, flow{s.DatagramsSent, s.BytesSent}, udpHeaders}
}

// A streamMeter counts the traffic of a TCP listener, below TLS. It takes each read or write
// for as few segments as would hold it, and does not see the system's own acknowledgements.
type streamMeter struct {
	net.Listener
	in, out tally
}

type tally struct{ segments, bytes atomic.Uint64 }

func (t *tally) add(n int, err error) (int, error) {
	t.segments.Add(uint64((n + segmentBytes - 1) / segmentBytes))
	t.bytes.Add(uint64(n))
	return n, err
}

func (t *tally) flow() flow { return flow{t.segments.Load(), t.bytes.Load()} }

func (m *streamMeter) traffic() traffic { return traffic{m.in.flow(), m.out.flow(), tcpHeaders} }

func (m *streamMeter) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return meteredConn{conn, m}, nil
}

type meteredConn struct {
	net.Conn
	meter *streamMeter
}

func (c meteredConn) Read(p []byte) (int, error)  { return c.meter.in.add(c.Conn.Read(p)) }
func (c meteredConn) Write(p []byte) (int, error) { return c.meter.out.add(c.Conn.Write(p)) }
