package mmsg

import (
	"net"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Waking the reader costs more than reading. So while at least busyCount datagrams come in
// gatherTime, it leaves an empty socket alone for that long, and then reads what has gathered.
const (
	gatherTime = time.Millisecond
	busyCount  = 4
)

type reader struct {
	in           batch
	controlBytes int
	next, count  int       // in the batch
	recent       int       // datagrams read
	since        time.Time // from then on
	armed        bool
	arm          func(alarm uintptr) bool
	rearm        func(socket uintptr)
	alarmFD      int
}

func (s *Socket) initReader(o Options) {
	s.in.init(unix.SYS_RECVMMSG, unix.MSG_DONTWAIT)
	s.controlBytes, s.arm, s.rearm = o.ControlBytes, s.armAlarm, s.watch
	for i := range s.in.headers {
		s.in.vectors[i].Base = &make([]byte, o.ReadBytes)[0]
		s.in.vectors[i].SetLen(o.ReadBytes)
		s.in.headers[i].Control = unsafe.SliceData(make([]byte, o.ControlBytes))
	}
	s.count, s.next = batchSize, batchSize
}

// Read returns the next datagram and its control messages, which are valid until the next Read.
// It fails only with net.ErrClosed.
func (s *Socket) Read() (datagram []byte, from netip.AddrPort, control []byte, err error) {
	for s.next == s.count {
		if err := s.fill(); err != nil {
			return nil, from, nil, err
		}
	}
	h, from := &s.in.headers[s.next], s.in.addresses[s.next].get()
	s.next++
	return unsafe.Slice(h.Iov.Base, h.size), from, unsafe.Slice(h.Control, h.Controllen), nil //nolint:gosec // the system keeps within the room that it was given
}

func (s *Socket) fill() error {
	if s.count < batchSize && s.wait() != nil {
		return net.ErrClosed
	}
	for i := range s.count {
		s.in.headers[i].Namelen = unix.SizeofSockaddrInet6
		s.in.headers[i].SetControllen(s.controlBytes)
	}
	count, errno := s.in.run(s.raw, s.in.headers[:])
	s.next, s.count, s.recent = 0, count, s.recent+count
	switch errno {
	case 0, unix.EAGAIN:
	case unix.EBADF:
		return net.ErrClosed
	default:
		time.Sleep(gatherTime) // a broken socket must not take a core
	}
	return nil
}

// wait returns when there may be something to read.
func (s *Socket) wait() error {
	if busy := s.recent >= busyCount; busy || time.Since(s.since) > gatherTime {
		if s.recent, s.since = 0, time.Now(); busy {
			time.Sleep(gatherTime)
			return nil
		}
	}
	s.armed = false
	return s.rawAlarm.Read(s.arm)
}

// armAlarm is called before Go waits for the alarm, and after. Collecting the alarm's one event
// switches it off.
func (s *Socket) armAlarm(alarm uintptr) (done bool) {
	if s.alarmFD = int(alarm); !s.armed {
		s.armed = true
		return s.raw.Control(s.rearm) != nil
	}
	var events [1]unix.EpollEvent
	_, _ = unix.EpollWait(s.alarmFD, events[:], 0) // if it fails, the alarm merely rings again
	return true
}

func (s *Socket) watch(socket uintptr) {
	// It cannot fail: both descriptors are open, and the one is in the other.
	_ = unix.EpollCtl(s.alarmFD, unix.EPOLL_CTL_MOD, int(socket), &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT})
}
