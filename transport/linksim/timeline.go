package linksim

import (
	"slices"
	"sync"
	"time"
)

type event[T any] struct {
	at    time.Time
	value T
}

// A timeline holds values in the order of their times, and then of their adding.
type timeline[T any] []event[T]

func (t *timeline[T]) add(at time.Time, value T) {
	i := len(*t)
	for i > 0 && (*t)[i-1].at.After(at) {
		i--
	}
	*t = slices.Insert(*t, i, event[T]{at, value})
}

// pop removes the first value, if its time has come.
func (t *timeline[T]) pop(now time.Time) (first event[T], ok bool) {
	if len(*t) == 0 || (*t)[0].at.After(now) {
		return first, false
	}
	first, (*t)[0] = (*t)[0], first
	*t = (*t)[1:]
	return first, true
}

// A delayLine runs functions at their times, in order, with its lock held.
type delayLine struct {
	sync.Mutex
	*path
	waiting timeline[func()]
	timer   *time.Timer
}

// at is called with the lock held.
func (d *delayLine) at(t time.Time, f func()) {
	d.waiting.add(t, f)
	d.runDue()
}

func (d *delayLine) runDue() {
	now := time.Now()
	for e, ok := d.waiting.pop(now); ok; e, ok = d.waiting.pop(now) {
		e.value()
	}
	if len(d.waiting) == 0 {
		return
	}
	wait := d.waiting[0].at.Sub(now)
	if d.timer != nil {
		d.timer.Reset(wait)
		return
	}
	d.timer = time.AfterFunc(wait, func() {
		d.Lock()
		defer d.Unlock()
		d.runDue()
	})
}

// atEnd runs f after everything that is waiting. It is called with the lock held.
func (d *delayLine) atEnd(f func()) {
	t := time.Now()
	if n := len(d.waiting); n > 0 {
		t = d.waiting[n-1].at
	}
	d.at(t, f)
}
