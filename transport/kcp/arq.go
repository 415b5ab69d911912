package kcp

import (
	"bytes"
	"encoding/binary"
	"time"

	kcpgo "github.com/xtaci/kcp-go/v5"
)

const (
	segmentHeader = kcpgo.IKCP_OVERHEAD
	segmentData   = maxSegments - segmentHeader

	// KCP's own congestion window falls to one segment at a loss, too little for a frame
	// each tick. Ours, in segments, halves at a loss. It doubles each round trip until
	// the first one, and from then on grows by one for each ackedPerStep acknowledged.
	minWindow    = 32
	maxWindow    = 256
	ackedPerStep = 8

	// updateGap is the least time between two calls of Update that both flush.
	updateGap = 10 * time.Millisecond
	// ackDelay is how long an acknowledgement waits for a datagram to ride on: over a tick at 20 Hz.
	ackDelay = 60 * time.Millisecond
	// resendMargin is the least by which the time-out exceeds the round trip. It covers the peer's ackDelay.
	resendMargin = 100 * time.Millisecond
	// ackBurst segments are acknowledged without waiting, to keep a large transfer moving.
	ackBurst = minWindow / 2
)

// A segment is the part of a KCP header that we read.
type segment struct {
	push bool
	sn   uint32
	size int // with the header
}

// cutSegment checks the segment at the start of b. KCP itself would act on the good part of
// a bad datagram, and would stall on fragments, which we never send.
func cutSegment(b []byte) (segment, bool) {
	if len(b) < segmentHeader {
		return segment{}, false
	}
	conv, cmd, fragment := binary.LittleEndian.Uint32(b), b[4], b[5]
	length := binary.LittleEndian.Uint32(b[20:])
	push := cmd == kcpgo.IKCP_CMD_PUSH
	ok := conv == 0 && fragment == 0 && cmd >= kcpgo.IKCP_CMD_PUSH && cmd <= kcpgo.IKCP_CMD_WINS &&
		push == (length > 0) && length <= uint32(min(len(b)-segmentHeader, segmentData))
	return segment{push, binary.LittleEndian.Uint32(b[kcpgo.IKCP_SN_OFFSET:]), segmentHeader + int(length)}, ok
}

// An arq is a reliable byte stream on kcpgo.KCP, one message to a segment.
// It collects what KCP wants to send in held, and leaves the timing to its owner.
type arq struct {
	kcp    *kcpgo.KCP
	held   []byte
	urgent bool // held has data, or an acknowledgement that should not wait

	sizes   []uint16 // of the segments in KCP's send queue, oldest first
	window  int
	lossy   bool
	credit  int    // acknowledged segments that have yet to grow the window
	nextOut uint32 // the number of the first segment never sent
	recover uint32 // a resend below this belongs to a loss that has halved the window already

	nextIn   uint32 // one past the highest segment seen
	received uint32 // how many segments have been read, in order
	unacked  int    // segments seen since an acknowledgement last left
}

func newARQ() *arq {
	a := &arq{window: minWindow}
	a.kcp = kcpgo.NewKCP(0, a.output)
	a.kcp.SetMtu(maxSegments)
	a.kcp.WndSize(minWindow, maxWindow)
	a.kcp.NoDelay(1, int(resendMargin.Milliseconds()), 2, 1)
	return a
}

func (a *arq) output(buf []byte, size int) {
	a.held = append(a.held, buf[:size]...)
	for rest := buf[:size]; len(rest) > 0; {
		s, _ := cutSegment(rest)
		rest = rest[s.size:]
		if !s.push {
			continue
		}
		a.urgent = true
		if s.sn == a.nextOut {
			a.nextOut++
		} else if int32(s.sn-a.recover) >= 0 {
			a.recover, a.lossy = a.nextOut, true
			a.resize(a.window / 2)
		}
	}
}

func (a *arq) grow(acked int) {
	if a.lossy {
		a.credit += acked
		acked, a.credit = a.credit/ackedPerStep, a.credit%ackedPerStep
	}
	a.resize(a.window + acked)
}

func (a *arq) resize(window int) {
	a.window = min(max(window, minWindow), maxWindow)
	a.kcp.WndSize(a.window, 0)
}

// fill moves bytes into KCP: a window's worth, and the next, which an acknowledgement can release.
func (a *arq) fill(from *bytes.Buffer) {
	for from.Len() > 0 && len(a.sizes) < 2*a.window {
		chunk := from.Next(segmentData)
		a.kcp.Send(chunk)
		a.sizes = append(a.sizes, uint16(len(chunk)))
	}
}

// update makes KCP flush, if updateGap has passed. KCP has one interval for both its
// flushes and its resend margin, so that is short only during this call.
func (a *arq) update() {
	a.kcp.NoDelay(-1, int(updateGap.Milliseconds()), -1, -1)
	a.kcp.Update() //nolint:staticcheck // deprecated for kcp-go's own sessions, but the only exported flush
	a.kcp.NoDelay(-1, int(resendMargin.Milliseconds()), -1, -1)
}

// input takes a datagram's segments, and returns how many of our bytes they acknowledge.
func (a *arq) input(segments []byte) (acked int, ok bool) {
	ackNow := false
	for rest := segments; len(rest) > 0; {
		s, ok := cutSegment(rest)
		if !ok {
			return 0, false
		}
		rest = rest[s.size:]
		if s.push {
			ackNow = a.notePush(s.sn) || ackNow
		}
	}
	a.kcp.Input(segments, kcpgo.IKCP_PACKET_REGULAR, ackNow)
	a.urgent = a.urgent || ackNow || len(a.held) >= maxSegments

	done := len(a.sizes) - a.kcp.WaitSnd()
	if len(a.sizes) >= a.window {
		a.grow(done)
	}
	for _, size := range a.sizes[:done] {
		acked += int(size)
	}
	a.sizes = a.sizes[:copy(a.sizes, a.sizes[done:])]
	return acked, true
}

// notePush reports whether to acknowledge at once: after a burst, or when a gap opens or closes.
func (a *arq) notePush(sn uint32) bool {
	a.unacked++
	if sn-a.received >= maxWindow {
		return a.unacked >= ackBurst // a duplicate, or past the window
	}
	inOrder := sn == a.nextIn
	if int32(sn-a.nextIn) >= 0 {
		a.nextIn = sn + 1
	}
	return !inOrder || a.unacked >= ackBurst
}

// read returns the stream's next bytes, if any, in a buf of at least segmentData.
func (a *arq) read(buf []byte) []byte {
	n := a.kcp.Recv(buf)
	if n <= 0 {
		return nil
	}
	a.received++
	return buf[:n]
}

// fitSegments returns the size of as many leading segments as fit in one datagram.
func fitSegments(segments []byte) int {
	if len(segments) <= maxSegments {
		return len(segments)
	}
	for n := 0; ; {
		s, _ := cutSegment(segments[n:])
		if n+s.size > maxSegments {
			return n
		}
		n += s.size
	}
}
