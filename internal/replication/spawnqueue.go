package replication

import "github.com/kagami/kagami/internal/aoi"

// A spawnQueue is the objects that a peer sees and has not been sent, oldest first. A crowd puts
// a million in the queues at once, so the time is kept for each tick's arrivals and not for each object.
type spawnQueue struct {
	handles  []int32
	arrivals []arrival
}

// An arrival ends the handles that came into view in one tick.
type arrival struct {
	end  int
	tick uint32
}

func (q *spawnQueue) len() int { return len(q.handles) }

// date gives a tick to the handles that were appended since the last call.
func (q *spawnQueue) date(tick uint64) {
	if n := len(q.arrivals); q.len() > 0 && (n == 0 || q.arrivals[n-1].end < q.len()) {
		q.arrivals = append(q.arrivals, arrival{q.len(), uint32(tick)})
	}
}

// clear keeps no more room than an ordinary tick needs.
func (q *spawnQueue) clear() {
	if q.handles, q.arrivals = q.handles[:0], q.arrivals[:0]; cap(q.handles) > spawnBatch {
		q.handles, q.arrivals = nil, nil
	}
}

func (q *spawnQueue) remove(gone *aoi.Marks) {
	start, kept, arrivals := 0, q.handles[:0], q.arrivals[:0]
	for _, b := range q.arrivals {
		before := len(kept)
		if kept, start = gone.AppendOthers(kept, q.handles[start:b.end]), b.end; len(kept) > before {
			arrivals = append(arrivals, arrival{len(kept), b.tick})
		}
	}
	if q.handles, q.arrivals = kept, arrivals; len(kept) == 0 {
		q.clear()
	}
}
