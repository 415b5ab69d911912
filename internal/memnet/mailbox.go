package memnet

import (
	"net"
	"os"
	"sync"
	"time"
)

// mailboxSize is how many datagrams wait for a reader before more are dropped, as by a full socket.
const mailboxSize = 1 << 14

type datagram struct {
	payload []byte
	from    net.Addr
}

// A Mailbox is the reading half of a net.PacketConn.
type Mailbox struct {
	mu       sync.Mutex
	changed  sync.Cond
	queue    []datagram
	closed   bool
	deadline time.Time
	timer    *time.Timer
}

// NewMailbox returns an empty Mailbox.
func NewMailbox() *Mailbox {
	m := new(Mailbox)
	m.changed.L = &m.mu
	return m
}

// Put queues a datagram, and keeps payload.
func (m *Mailbox) Put(payload []byte, from net.Addr) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed && len(m.queue) < mailboxSize {
		m.queue = append(m.queue, datagram{payload, from})
		m.changed.Signal()
	}
}

// ReadFrom implements net.PacketConn.
func (m *Mailbox) ReadFrom(p []byte) (int, net.Addr, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		switch {
		case m.closed:
			return 0, nil, net.ErrClosed
		case !m.deadline.IsZero() && !time.Now().Before(m.deadline):
			return 0, nil, os.ErrDeadlineExceeded
		case len(m.queue) > 0:
			d := m.queue[0]
			m.queue[0] = datagram{}
			m.queue = m.queue[1:]
			return copy(p, d.payload), d.from, nil
		}
		m.changed.Wait()
	}
}

// SetReadDeadline implements net.PacketConn.
func (m *Mailbox) SetReadDeadline(t time.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setDeadline(t)
	return nil
}

func (m *Mailbox) setDeadline(t time.Time) {
	if m.timer != nil {
		m.timer.Stop()
	}
	if m.deadline = t; !t.IsZero() {
		m.timer = time.AfterFunc(time.Until(t), func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.changed.Broadcast()
		})
	}
}

// SetDeadline implements net.PacketConn, for a socket whose writes never wait.
func (m *Mailbox) SetDeadline(t time.Time) error { return m.SetReadDeadline(t) }

// SetWriteDeadline implements net.PacketConn, for a socket whose writes never wait.
func (m *Mailbox) SetWriteDeadline(time.Time) error { return nil }

// Close ends every read. It returns net.ErrClosed the second time.
func (m *Mailbox) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return net.ErrClosed
	}
	m.closed, m.queue = true, nil
	m.setDeadline(time.Time{})
	m.changed.Broadcast()
	return nil
}
