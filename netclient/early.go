package netclient

import (
	"slices"
	"time"
)

// The bounds of earlyCalls. Past any of them the oldest calls are lost, as unreliable ones may be.
const (
	earlyWait  = time.Second // long enough for a lost frame to be sent again several times
	earlyCount = 4096
	earlyBytes = 1 << 20
)

// earlyCalls holds the unreliable calls that have overtaken the welcome, or their object's spawn.
// A call that is late, and whose object has gone, looks the same, and waits here until it expires.
type earlyCalls struct {
	waiting []earlyCall // in order of arrival
	bytes   int
}

type earlyCall struct {
	target  uint64 // the netId that it waits for, or 0 for the welcome
	payload []byte // of kind wire.OutCalls
	arrived time.Time
}

// hold keeps c, and owns its payload.
func (e *earlyCalls) hold(c earlyCall) {
	e.waiting, e.bytes = append(e.waiting, c), e.bytes+len(c.payload)
	for len(e.waiting) > earlyCount || e.bytes > earlyBytes {
		e.dropOldest()
	}
}

func (e *earlyCalls) expire(now time.Time) {
	for len(e.waiting) > 0 && now.Sub(e.waiting[0].arrived) > earlyWait {
		e.dropOldest()
	}
}

func (e *earlyCalls) dropOldest() {
	e.bytes -= len(e.waiting[0].payload)
	e.waiting[0], e.waiting = earlyCall{}, e.waiting[1:]
}

// take removes and returns the calls whose target is there.
func (e *earlyCalls) take(there func(target uint64) bool) (taken []earlyCall) {
	e.waiting = slices.DeleteFunc(e.waiting, func(c earlyCall) bool {
		if !there(c.target) {
			return false
		}
		taken, e.bytes = append(taken, c), e.bytes-len(c.payload)
		return true
	})
	return taken
}
