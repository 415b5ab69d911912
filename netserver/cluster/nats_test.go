package cluster_test

import (
	"bytes"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
)

// simulate runs a test on a simulated clock, with a real NATS server that it reaches through memory.
// A lease then expires in no time, and no test depends on the machine's speed.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	// NATS pools timers, which must not pass from one simulated clock to the next.
	runtime.GC()
	runtime.GC()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, &broker{t: t, dir: dir})
		defer time.Sleep(time.Minute) // for the goroutines that wait out a time-out
		defer w.close()
		test(t, w)
	})
}

// A broker is a NATS server that a test can stop and start.
type broker struct {
	t   *testing.T
	dir string

	mu     sync.Mutex
	server *server.Server
}

func (b *broker) start() {
	s, err := server.NewServer(&server.Options{DontListen: true, JetStream: true, StoreDir: b.dir, NoSigs: true, NoLog: true, MaxPayload: 64 << 10})
	require.NoError(b.t, err)
	s.Start()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.server = s
}

func (b *broker) stop() {
	b.mu.Lock()
	s := b.server
	b.server = nil
	b.mu.Unlock()
	if s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// A cable is one node's way to the broker. While it is stalled, bytes wait in it, in both directions.
type cable struct {
	broker *broker

	mu      sync.Mutex
	open    chan struct{} // closed unless it is stalled
	cut     bool
	ends    []net.Conn
	trigger func(written []byte) bool // stalls it, before those bytes pass
	loses   func(written []byte) bool
}

func newCable(b *broker) *cable {
	c := &cable{broker: b, open: make(chan struct{})}
	close(c.open)
	return c
}

func (c *cable) connect() *nats.Conn {
	conn, err := nats.Connect("", nats.InProcessServer(c), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second/4),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(c.broker.t, err)
	return conn
}

// InProcessConn is how NATS dials.
func (c *cable) InProcessConn() (net.Conn, error) {
	c.broker.mu.Lock()
	s := c.broker.server
	c.broker.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if s == nil || c.cut {
		return nil, net.ErrClosed
	}
	far, err := s.InProcessConn()
	if err != nil {
		return nil, err
	}
	ours, near := net.Pipe()
	c.ends = append(c.ends, far, near)
	greeted := new(atomic.Bool)
	go c.carry(near, far, true, greeted)
	go c.carry(far, near, false, greeted)
	return ours, nil
}

// carry never stalls a handshake, which ends with the server's first PONG. The client holds a mutex
// until then, and the simulated clock stands still while a goroutine waits for one.
func (c *cable) carry(from, to net.Conn, outward bool, greeted *atomic.Bool) {
	chunks := make(chan []byte, 1<<16)
	go func() {
		defer to.Close()
		for chunk := range chunks {
			if !greeted.Load() || c.wait(chunk, outward) {
				if !outward && bytes.Contains(chunk, []byte("PONG")) {
					greeted.Store(true)
				}
				_, _ = to.Write(chunk) // the other direction notices a closed end
			}
		}
	}()
	defer close(chunks)
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		chunks <- append([]byte(nil), buffer[:n]...)
	}
}

func (c *cable) wait(chunk []byte, outward bool) (passes bool) {
	c.mu.Lock()
	if outward && c.trigger != nil && c.trigger(chunk) {
		c.trigger, c.open = nil, make(chan struct{})
	}
	open := c.open
	c.mu.Unlock()
	<-open
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.cut && (!outward || c.loses == nil || !c.loses(chunk))
}

func (c *cable) isStalled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.open:
		return false
	default:
		return true
	}
}

// stallAt stalls the cable at the first bytes from the node that match.
func (c *cable) stallAt(matches func(written []byte) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trigger = matches
}

// lose drops the node's next writes that contain a text.
func (c *cable) lose(count int, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loses = func(written []byte) bool {
		if count > 0 && bytes.Contains(written, []byte(text)) {
			count--
			return true
		}
		return false
	}
}

func (c *cable) stall() {
	if !c.isStalled() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.trigger, c.open = nil, make(chan struct{})
	}
}

// release lets what has waited arrive, however late.
func (c *cable) release() {
	c.stallAt(nil)
	if c.isStalled() {
		close(c.open)
	}
}

// sever loses what has waited, and all that comes later.
func (c *cable) sever() {
	c.mu.Lock()
	c.cut = true
	ends := c.ends
	c.mu.Unlock()
	for _, end := range ends {
		_ = end.Close()
	}
	c.release()
}
