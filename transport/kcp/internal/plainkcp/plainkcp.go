// Package plainkcp is a client for tests, on kcp-go's state machine. It knows transport framing 1
// as it was released and nothing later: it makes no reports, repeats nothing and ignores a challenge.
package plainkcp

import (
	"crypto/rand"
	"encoding/binary"
	"net"
	"slices"
	"sync"
	"time"

	kcpgo "github.com/xtaci/kcp-go/v5"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/inbox"
)

// The types of datagram.
const (
	hello = iota + 1
	cookie
	welcome
	data
	reset
)

const (
	mtu       = 1189
	maxData   = mtu - kcpgo.IKCP_OVERHEAD
	window    = 256
	interval  = 10 * time.Millisecond
	ackDelay  = 60 * time.Millisecond
	keepAlive = time.Second
	// resendMargin is in milliseconds.
	resendMargin = 100
)

// A Dialer dials once, on its socket. The connection sends everything reliably, and has no time-outs.
type Dialer struct {
	Socket net.PacketConn
	Server net.Addr
}

// Dial implements transport.Dialer.
func (d Dialer) Dial() (transport.Conn, error) {
	c := &conn{Dialer: d, id: make([]byte, 8), cookie: make([]byte, 24)}
	rand.Read(c.id)
	c.kcp = kcpgo.NewKCP(0, func(buf []byte, size int) { c.held = append(c.held, slices.Clone(buf[:size])) })
	c.kcp.SetMtu(mtu)
	c.kcp.WndSize(window, window)
	c.kcp.NoDelay(1, resendMargin, 2, 1)
	go c.read()
	go c.keepTime()
	return c, nil
}

type conn struct {
	Dialer
	in inbox.Queue

	mu          sync.Mutex
	id, cookie  []byte // the id is the nonce, and then the token
	open        bool
	kcp         *kcpgo.KCP
	decoder     frame.Decoder
	out         []byte   // frames that wait for Flush
	held        [][]byte // kcp's output, which waits for a datagram
	next        uint32   // the segment that should come next
	received    uint32   // how many have been read, in order
	unacked     int
	sent, ackBy time.Time
}

func (c *conn) Receive() (transport.Packet, bool, error) { return c.in.Receive() }
func (c *conn) RemoteAddr() net.Addr                     { return c.Server }

func (c *conn) Queued() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.out) + c.kcp.WaitSnd()
}

func (c *conn) Send(ch transport.Channel, payload []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = frame.Append(c.out, frame.Kind(ch), payload)
	return c.in.CheckSend(ch, payload)
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for chunk := range slices.Chunk(c.out, maxData) {
		c.kcp.Send(chunk)
	}
	c.out = nil
	c.service()
}

func (c *conn) Close(reason *transport.CloseError) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.in.Discard(reason) {
		c.write(reset, frame.AppendReason(nil, c.in.Reason()))
	}
}

func (c *conn) write(kind byte, body ...[]byte) {
	_, _ = c.Socket.WriteTo(slices.Concat([]byte{kind}, c.id, slices.Concat(body...)), c.Server)
	c.sent = time.Now()
}

func (c *conn) sayHello() { c.write(hello, []byte(frame.Magic), []byte{1, 0}, c.cookie) }

func (c *conn) keepTime() {
	defer c.Socket.Close()
	for ; c.in.Reason() == nil; time.Sleep(interval) {
		c.mu.Lock()
		if !c.open && time.Since(c.sent) >= 300*time.Millisecond {
			c.sayHello()
		}
		c.service()
		c.mu.Unlock()
	}
}

// service sends data at once, and acknowledgements when they have waited long enough for some.
func (c *conn) service() {
	if !c.open {
		return
	}
	// kcp-go has one interval for its flushes and its resend margin.
	c.kcp.NoDelay(-1, int(interval.Milliseconds()), -1, -1)
	c.kcp.Update() //nolint:staticcheck // the only exported flush
	c.kcp.NoDelay(-1, resendMargin, -1, -1)
	hasData := slices.ContainsFunc(c.held, func(segments []byte) bool { return len(pushes(segments)) > 0 })
	if hasData || len(c.held) > 0 && !time.Now().Before(c.ackBy) || time.Since(c.sent) >= keepAlive {
		c.transmit()
	}
}

func (c *conn) transmit() {
	var joined []byte
	send := func() { c.write(data, binary.LittleEndian.AppendUint16(nil, uint16(len(joined))), joined) }
	for _, segments := range c.held {
		if len(joined)+len(segments) > mtu {
			send()
			joined = nil
		}
		joined = append(joined, segments...)
	}
	send()
	c.held, c.unacked = nil, 0
}

// pushes returns the numbers of the segments that have data.
func pushes(segments []byte) (numbers []uint32) {
	for ; len(segments) > 0; segments = segments[kcpgo.IKCP_OVERHEAD+binary.LittleEndian.Uint32(segments[20:]):] {
		if segments[4] == kcpgo.IKCP_CMD_PUSH {
			numbers = append(numbers, binary.LittleEndian.Uint32(segments[12:]))
		}
	}
	return numbers
}

func (c *conn) read() {
	buf := make([]byte, 2048)
	for {
		n, _, err := c.Socket.ReadFrom(buf)
		if err != nil {
			return
		}
		c.mu.Lock()
		if n >= 9 && slices.Equal(buf[1:9], c.id) {
			c.take(buf[0], buf[9:n])
		}
		c.mu.Unlock()
	}
}

func (c *conn) take(kind byte, body []byte) {
	switch kind {
	case cookie:
		copy(c.cookie, body)
		c.sayHello()
	case welcome:
		copy(c.id, body)
		c.open = true
		c.transmit()
	case data:
		c.input(body[2:][:binary.LittleEndian.Uint16(body)])
	case reset:
		c.in.End(frame.Errorf(transport.ErrNetwork, "reset"))
	}
}

// input acknowledges at once after a burst, or when a gap opens or closes.
func (c *conn) input(segments []byte) {
	ackNow := false
	for _, sn := range pushes(segments) {
		if c.unacked++; c.unacked == 1 {
			c.ackBy = time.Now().Add(ackDelay)
		}
		ackNow = ackNow || c.unacked >= 16 || sn-c.received < window && sn != c.next
		if sn-c.next < window {
			c.next = sn + 1
		}
	}
	if c.kcp.Input(segments, kcpgo.IKCP_PACKET_REGULAR, ackNow); ackNow {
		c.transmit()
	}
	var chunk [maxData]byte
	for n := c.kcp.Recv(chunk[:]); n > 0; n = c.kcp.Recv(chunk[:]) {
		c.received++
		if reason := c.decoder.Feed(chunk[:n], c.handle); reason != nil {
			c.write(reset)
			c.in.End(reason)
		}
	}
}

func (c *conn) handle(kind frame.Kind, body []byte) *transport.CloseError {
	if kind == frame.Close {
		return frame.ParseReason(body)
	}
	return c.in.Push(transport.Channel(kind), body, time.Now())
}
