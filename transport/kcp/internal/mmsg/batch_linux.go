package mmsg

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const batchSize = 64

// A header is Linux's struct mmsghdr.
type header struct {
	unix.Msghdr
	size uint32
}

// A batch is the memory of one recvmmsg or sendmmsg.
type batch struct {
	headers   [batchSize]header
	vectors   [batchSize]unix.Iovec
	addresses [batchSize]address

	// The arguments and results of call, which is bound once so that it does not allocate.
	trap, flags uintptr
	todo        []header
	done        int
	errno       syscall.Errno
	bound       func(fd uintptr)
}

func (b *batch) init(trap, flags uintptr) {
	b.trap, b.flags, b.bound = trap, flags, b.call
	for i := range b.headers {
		h := &b.headers[i]
		h.Name, h.Iov = &b.addresses[i].bytes[0], &b.vectors[i]
		h.SetIovlen(1)
	}
}

// run returns how many of the messages the system has dealt with, or else its error for the
// first. That is EBADF once the socket is closed.
func (b *batch) run(raw syscall.RawConn, messages []header) (int, syscall.Errno) {
	if b.todo = messages; raw.Control(b.bound) != nil {
		return 0, unix.EBADF
	}
	if b.errno != 0 {
		return 0, b.errno
	}
	return b.done, 0
}

func (b *batch) call(fd uintptr) {
	for b.errno = unix.EINTR; b.errno == unix.EINTR; {
		n, _, errno := unix.Syscall6(b.trap, fd, uintptr(unsafe.Pointer(&b.todo[0])), uintptr(len(b.todo)), b.flags, 0, 0) //nolint:gosec // as the system call wants it
		b.done, b.errno = int(n), errno
	}
}

// An address is a struct sockaddr_in or sockaddr_in6. A zone is the number of its interface.
type address struct {
	bytes [unix.SizeofSockaddrInet6]byte
}

func (a *address) get() netip.AddrPort {
	b := a.bytes[:]
	port := binary.BigEndian.Uint16(b[2:])
	if binary.NativeEndian.Uint16(b) == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(b[4:])), port)
	}
	ip := netip.AddrFrom16([16]byte(b[8:])).Unmap()
	if zone := binary.NativeEndian.Uint32(b[24:]); zone != 0 {
		ip = ip.WithZone(strconv.FormatUint(uint64(zone), 10))
	}
	return netip.AddrPortFrom(ip, port)
}

// set returns the address's size. A socket of both families takes a sockaddr_in too.
func (a *address) set(to netip.AddrPort) uint32 {
	*a = address{}
	b, ip := a.bytes[:], to.Addr()
	binary.BigEndian.PutUint16(b[2:], to.Port())
	if ip.Is4() {
		binary.NativeEndian.PutUint16(b, unix.AF_INET)
		*(*[4]byte)(b[4:]) = ip.As4()
		return unix.SizeofSockaddrInet4
	}
	binary.NativeEndian.PutUint16(b, unix.AF_INET6)
	*(*[16]byte)(b[8:]) = ip.As16()
	if ip.Zone() != "" {
		zone, _ := strconv.ParseUint(ip.Zone(), 10, 32) // get wrote it
		binary.NativeEndian.PutUint32(b[24:], uint32(zone))
	}
	return unix.SizeofSockaddrInet6
}
