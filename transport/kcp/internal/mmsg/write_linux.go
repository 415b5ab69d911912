package mmsg

import (
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

type writer struct {
	mu      sync.Mutex
	out     batch
	data    []byte // of the queued datagrams, end to end
	queued  int
	holding bool
	sent    func(datagrams, bytes int)
}

func (s *Socket) initWriter(o Options) {
	s.out.init(unix.SYS_SENDMMSG, 0)
	s.data, s.sent = make([]byte, 0, batchSize*o.WriteBytes), o.Sent
}

// Hold lets what is written wait for others, until Release.
func (s *Socket) Hold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = true
}

// Release sends what waits.
func (s *Socket) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = false
	s.send()
}

// Write copies a datagram, but not its control messages, which may be nil. One that the system
// refuses is tried without those, and then dropped. Datagrams leave in the order of the calls.
func (s *Socket) Write(datagram []byte, to netip.AddrPort, control []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, start := &s.out.headers[s.queued], len(s.data)
	s.data = append(s.data, datagram...)
	h.Namelen, h.Iov.Base, h.Control = s.out.addresses[s.queued].set(to), unsafe.SliceData(s.data[start:]), unsafe.SliceData(control)
	h.Iov.SetLen(len(datagram))
	h.SetControllen(len(control))
	if s.queued++; s.queued == batchSize || !s.holding {
		s.send()
	}
}

func (s *Socket) send() {
	for rest := s.out.headers[:s.queued]; len(rest) > 0; {
		switch count, errno := s.out.run(s.raw, rest); {
		case errno == 0:
			var bytes int
			for i := range count {
				bytes += int(rest[i].size)
			}
			s.sent(count, bytes)
			rest = rest[count:]
		case rest[0].Controllen > 0:
			rest[0].SetControllen(0)
		default:
			rest = rest[1:]
		}
	}
	s.data, s.queued = s.data[:0], 0
}
