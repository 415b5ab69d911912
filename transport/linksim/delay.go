package linksim

import (
	"sync"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
)

// A delayLine runs functions when they come out of a path, in order, with its lock held.
type delayLine struct {
	sync.Mutex
	link  *Link
	path  *linkmodel.Path[func()]
	timer *time.Timer
	idle  func() // if set, called with the lock held whenever nothing is left on the path
}

// send is called with the lock held.
func (d *delayLine) send(kind linkmodel.Kind, size int, deliver func()) {
	d.path.Send(deliver, kind, size, time.Now())
	d.runDue()
}

func (d *delayLine) wake() {
	d.Lock()
	defer d.Unlock()
	d.runDue()
}

func (d *delayLine) runDue() {
	d.link.busy.Store(d, nil) // first, so that no change of the link goes unnoticed
	now := time.Now()
	for deliver, _, ok := d.path.Receive(now); ok; deliver, _, ok = d.path.Receive(now) {
		deliver()
	}
	next, busy := d.path.Next()
	switch {
	case !busy:
		d.link.busy.Delete(d)
		if d.timer != nil {
			d.timer.Stop()
		}
		if d.idle != nil {
			d.idle()
		}
	case d.timer == nil:
		d.timer = time.AfterFunc(time.Until(next), d.wake)
	default:
		d.timer.Reset(time.Until(next))
	}
}
