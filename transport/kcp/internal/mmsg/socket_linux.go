package mmsg

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Socket has one reading goroutine. Any may write.
type Socket struct {
	// file is in blocking mode, so Go does not poll it. Go polls alarm, an epoll instance that
	// watches file only while the reader waits.
	file, alarm   *os.File
	raw, rawAlarm syscall.RawConn
	reader
	writer
}

// Options are all needed.
type Options struct {
	// The room for a datagram that is read, for its control messages, and for one that is written.
	ReadBytes, ControlBytes, WriteBytes int
	// Sent is told of the datagrams that the system has taken.
	Sent func(datagrams, bytes int)
}

// Take returns conn's socket as a Socket. It closes conn, also when it fails.
func Take(conn *net.UDPConn, o Options) (*Socket, error) {
	s, fd := new(Socket), -1
	raw, err := conn.SyscallConn()
	if err == nil {
		err = control(raw, func(old int) (err error) {
			fd, err = unix.FcntlInt(uintptr(old), unix.F_DUPFD_CLOEXEC, 0)
			return err
		})
	}
	if _ = conn.Close(); err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	if s.file, s.raw, err = newFile(fd, false); err == nil {
		err = s.openAlarm(fd)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	s.initReader(o)
	s.initWriter(o)
	return s, nil
}

func (s *Socket) openAlarm(socket int) error {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if s.alarm, s.rawAlarm, err = newFile(fd, true); err != nil {
		return err
	}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(fd, unix.EPOLL_CTL_ADD, socket, &unix.EpollEvent{Events: unix.EPOLLONESHOT}))
}

// newFile wraps fd. os.NewFile polls a descriptor only if it does not block.
func newFile(fd int, polled bool) (*os.File, syscall.RawConn, error) {
	modeErr := os.NewSyscallError("fcntl", unix.SetNonblock(fd, polled))
	file := os.NewFile(uintptr(fd), "udp")
	raw, err := file.SyscallConn()
	return file, raw, errors.Join(modeErr, err)
}

func control(raw syscall.RawConn, f func(fd int) error) (err error) {
	if raw.Control(func(fd uintptr) { err = f(int(fd)) }) != nil {
		return net.ErrClosed
	}
	return err
}

// Close sends what is held, and ends Read.
func (s *Socket) Close() error {
	s.Release()
	return errors.Join(s.file.Close(), s.alarm.Close())
}
