package arq

import (
	"encoding/binary"
	"time"
)

const (
	// HeaderSize is the size of a segment with no data.
	HeaderSize = 24
	// MaxSegments is how many bytes of segments a datagram holds.
	MaxSegments = 1189
	// MaxData is the most data in one segment.
	MaxData = MaxSegments - HeaderSize

	// maxOutstanding is the receive window, in segments. Every receiver empties it at once,
	// so a sender does not read the one that is advertised.
	maxOutstanding = 256
)

type command uint8

const (
	cmdPush       command = 81
	cmdAck        command = 82
	cmdAskWindow  command = 83
	cmdTellWindow command = 84
)

type segment struct {
	cmd     command
	report  report
	stamp   stamp
	sn, una uint32
	data    []byte
}

func (s segment) append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint16(append(dst, 0, 0, 0, 0, byte(s.cmd), 0), uint16(s.report))
	for _, field := range [...]uint32{uint32(s.stamp), s.sn, s.una, uint32(len(s.data))} {
		dst = binary.LittleEndian.AppendUint32(dst, field)
	}
	return append(dst, s.data...)
}

// cutSegment parses the segment at the start of b. It refuses fragments, which no peer sends.
func cutSegment(b []byte) (s segment, rest []byte, ok bool) {
	if len(b) < HeaderSize {
		return segment{}, nil, false
	}
	le := binary.LittleEndian
	conv, cmd, fragment, length := le.Uint32(b), command(b[4]), b[5], le.Uint32(b[20:])
	if conv != 0 || fragment != 0 || cmd < cmdPush || cmd > cmdTellWindow ||
		(cmd == cmdPush) != (length > 0) || length > uint32(min(len(b)-HeaderSize, MaxData)) {
		return segment{}, nil, false
	}
	end := HeaderSize + length
	return segment{cmd, report(le.Uint16(b[6:])), stamp(le.Uint32(b[8:])), le.Uint32(b[12:]), le.Uint32(b[16:]), b[HeaderSize:end]}, b[end:], true
}

// Valid reports whether b is nothing but well-formed segments.
func Valid(b []byte) bool {
	for len(b) > 0 {
		var ok bool
		if _, b, ok = cutSegment(b); !ok {
			return false
		}
	}
	return true
}

// A report fills KCP's window field. With the top bit set it numbers the datagram, and tells how
// many of the peer's are lost. A plain KCP peer reads it as a window that is more than it needs.
type report uint16

const (
	reportFlag = 1 << 15
	lossUnit   = 1.0 / 256
)

func newReport(number uint8, loss float64) report {
	var units report
	if loss >= leastLoss {
		units = report(min(max(loss/lossUnit+0.5, 1), 127))
	}
	return reportFlag | units<<8 | report(number)
}

func (r report) present() bool { return r&reportFlag != 0 }
func (r report) number() uint8 { return uint8(r) }
func (r report) loss() float64 { return float64(r>>8&127) * lossUnit }

// A stamp fills KCP's time field: 24 bits of the sender's clock in milliseconds. An
// acknowledgement echoes it, and puts in the top 8 bits how long it was held.
type stamp uint32

const (
	clockBits = 24
	clockMask = 1<<clockBits - 1
)

func stampOf(now time.Duration) stamp { return stamp(now/time.Millisecond) & clockMask }

func (s stamp) heldFor(d time.Duration) stamp {
	return s&clockMask | stamp(min(d/time.Millisecond, 255))<<clockBits
}

func (s stamp) held() time.Duration { return time.Duration(s>>clockBits) * time.Millisecond }

// time returns the latest moment up to now that has this stamp, in whole milliseconds.
func (s stamp) time(now time.Duration) time.Duration {
	return wholeMillis(now) - time.Duration((stampOf(now)-s)&clockMask)*time.Millisecond
}

func wholeMillis(d time.Duration) time.Duration { return d - d%time.Millisecond }
