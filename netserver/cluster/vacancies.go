package cluster

import (
	"maps"
	"sync"
	"time"
)

const (
	// Any node claims a zone that has been free for overdueLeases. The one that it falls to may have
	// another list of zones, or be stuck in Setup.
	overdueLeases = 2
	// failedZonePause is how long a node leaves a zone that it could not start to the others.
	failedZonePause = time.Minute
)

// vacancies says when this node may claim each zone that has no node. It is safe for concurrent use.
type vacancies struct {
	patience time.Duration // with the node that a zone falls to
	mu       sync.Mutex
	zones    map[string]vacancy
}

type vacancy struct {
	due    time.Time // from then on this node claims it, whichever node it falls to
	failed bool      // it could not start here, so it waits even if it falls to this node
}

// update takes the zones that are free now. A failure lasts its time, even if the zone is taken meanwhile.
func (v *vacancies) update(free []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	before, now := v.zones, time.Now()
	v.zones = map[string]vacancy{}
	for _, name := range free {
		zone, known := before[name]
		if !known {
			zone.due = now.Add(v.patience)
		}
		v.zones[name] = zone
	}
	maps.DeleteFunc(before, func(_ string, zone vacancy) bool { return !zone.failed || now.After(zone.due) })
	maps.Copy(v.zones, before)
}

// takeTurn reports whether to claim a free zone now. If it was due, its wait starts again.
func (v *vacancies) takeTurn(name string, own bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	zone, now := v.zones[name], time.Now()
	if now.After(zone.due) {
		v.zones[name] = vacancy{due: now.Add(v.patience)}
		return true
	}
	return own && !zone.failed
}

func (v *vacancies) noteFailure(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.zones[name] = vacancy{due: time.Now().Add(failedZonePause), failed: true}
}
