package linksim

import (
	"bytes"
	"net"
	"sync"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/memnet"
)

const socketBuffer = 4 << 20

// ListenPacket is net.ListenPacket with the link's faults. It fits kcp.Config.ListenPacket.
func (l *Link) ListenPacket(network, address string) (net.PacketConn, error) {
	pc, err := net.ListenPacket(network, address)
	if err != nil {
		return nil, err
	}
	if udp, ok := pc.(*net.UDPConn); ok {
		_ = udp.SetReadBuffer(socketBuffer) // a small buffer only adds loss
	}
	return l.PacketConn(pc), nil
}

// PacketConn returns pc with the link's faults, and takes it over.
// Its Close waits for the datagrams that were written to leave.
func (l *Link) PacketConn(pc net.PacketConn) net.PacketConn {
	s := &socket{Mailbox: memnet.NewMailbox(), inner: pc}
	s.out.link, s.in.link = l, l
	s.out.path, s.in.path = linkmodel.NewPaths[func(), func()](l.model, 0)
	s.reader.Go(s.read)
	s.close = sync.OnceValue(func() error {
		_ = s.Mailbox.Close()
		drained := make(chan struct{})
		s.out.Lock()
		s.closed = true
		s.out.idle = sync.OnceFunc(func() { close(drained) })
		s.out.runDue()
		s.out.Unlock()
		<-drained
		defer s.reader.Wait()
		return pc.Close()
	})
	return s
}

type socket struct {
	*memnet.Mailbox
	inner   net.PacketConn
	out, in delayLine
	closed  bool // under out's lock
	reader  sync.WaitGroup
	close   func() error
}

func (s *socket) LocalAddr() net.Addr { return s.inner.LocalAddr() }
func (s *socket) Close() error        { return s.close() }

func (s *socket) WriteTo(p []byte, to net.Addr) (int, error) {
	s.out.Lock()
	defer s.out.Unlock()
	if s.closed {
		return 0, net.ErrClosed
	}
	datagram := bytes.Clone(p)
	s.out.send(linkmodel.Datagram, len(p), func() { _, _ = s.inner.WriteTo(datagram, to) }) // a failure is one more loss
	return len(p), nil
}

func (s *socket) read() {
	buf := make([]byte, 1<<16)
	for {
		n, from, err := s.inner.ReadFrom(buf)
		if err != nil {
			_ = s.Mailbox.Close()
			return
		}
		datagram := bytes.Clone(buf[:n])
		s.in.Lock()
		s.in.send(linkmodel.Datagram, n, func() { s.Put(datagram, from) })
		s.in.Unlock()
	}
}
