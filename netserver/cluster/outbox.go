package cluster

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

const (
	// Past either of these, handovers wait. Logouts never do: connections bound them.
	maxOutboxEntries = 4096
	maxOutboxBytes   = 32 << 20
	// maxRecording bounds the players' records that are being written at once.
	maxRecording = 32
	// receiptPause is how often a zone is asked whether it has saved what it has taken.
	receiptPause = time.Second
)

// An outbox holds what has left a zone. Nothing goes out before a cut with it is committed, and
// nothing is dropped before it is durable where it went. Whoever restores the zone carries on.
type outbox struct {
	entries   []*outgoing
	bytes     int
	users     map[string]int
	sent      map[string]uint64
	targets   map[string]*target
	recording int
	// unrecorded are the durable entries whose players' records are yet to be written.
	unrecorded []*outgoing
}

type outgoing struct {
	store.Handover
	durable  bool
	recorded bool // in its player's record
	saved    bool // by its target
}

// A target is another zone, as its sender knows it.
type target struct {
	unsaved  []*outgoing // its durable entries, in order
	received uint64
	asking   bool
	asked    time.Time
	stalled  bool // its last receipt did not cover all that it was sent
}

func (e *outgoing) user() string {
	if e.Player == nil {
		return ""
	}
	return e.Player.User
}

func (e *outgoing) size() int {
	size := len(e.Objects) + len(e.Commit)
	if e.Player != nil {
		size += len(e.Player.Save)
	}
	return size
}

// send puts a handover or a logout in the next cut.
func (z *Zone) send(h store.Handover) {
	if o := &z.outbox; h.To != "" {
		o.sent[h.To]++
		h.Sequence = o.sent[h.To]
		z.logger.Debug("kagami: cluster: a handover", "to", h.To, "sequence", h.Sequence, "player", h.Player != nil)
	}
	z.outbox.add(h)
	z.checkpoints.wanted = true
}

func (o *outbox) add(h store.Handover) {
	if o.users == nil {
		o.users, o.targets = map[string]int{}, map[string]*target{}
	}
	e := &outgoing{Handover: h, saved: h.To == ""}
	if e.recorded = e.user() == ""; !e.recorded {
		o.users[e.user()]++
	}
	o.entries, o.bytes = append(o.entries, e), o.bytes+e.size()
}

// release lets the entries of a committed cut go out.
func (o *outbox) release(entries []*outgoing) {
	for _, e := range entries {
		if e.durable {
			continue
		}
		if e.durable = true; !e.recorded {
			o.unrecorded = append(o.unrecorded, e)
		}
		if e.To != "" {
			if o.targets[e.To] == nil {
				o.targets[e.To] = new(target)
			}
			o.targets[e.To].unsaved = append(o.targets[e.To].unsaved, e)
		}
	}
}

// sweep drops the entries that are durable where they went.
func (o *outbox) sweep() {
	o.entries = slices.DeleteFunc(o.entries, func(e *outgoing) bool {
		if e.saved && e.recorded {
			o.bytes -= e.size()
		}
		return e.saved && e.recorded
	})
}

// has reports whether a user has left, and its record does not say so yet.
func (o *outbox) has(user string) bool { return o.users[user] > 0 }

func (o *outbox) isFull() bool {
	return len(o.entries) >= maxOutboxEntries || o.bytes >= maxOutboxBytes
}

// advanceOutbox follows every message, so it makes no pass over the entries.
func (z *Zone) advanceOutbox() {
	o, now := &z.outbox, time.Now()
	for len(o.unrecorded) > 0 && o.recording < maxRecording {
		z.record(o.unrecorded[0])
		o.unrecorded[0], o.unrecorded = nil, o.unrecorded[1:]
	}
	for name, t := range o.targets {
		switch {
		case t.asking:
		case len(t.unsaved) == 0:
			delete(o.targets, name)
		default:
			z.deliver(name, t, now)
		}
	}
}

// record tells a player's record where it has gone.
func (z *Zone) record(e *outgoing) {
	o, zone := &z.outbox, e.To
	if o.recording++; zone == "" {
		zone = z.area.Name
	}
	go func() {
		err := z.term.store.Record(z.ctx, *e.Player, zone, e.To == "")
		z.post(func() {
			if o.recording--; err != nil { // it stays in the outbox, for the zone's next start
				z.logger.Error("kagami: cluster: a user cannot log in", "user", e.user(), "err", fmt.Errorf("writing its record: %w", err))
				return
			}
			e.recorded = true
			if o.users[e.user()]--; !o.has(e.user()) {
				delete(o.users, e.user())
			}
		})
	}()
}

// deliver sends a zone the handovers that it lacks, or asks which it has saved.
func (z *Zone) deliver(name string, t *target, now time.Time) {
	lacking := t.unsaved[t.countUpTo(t.received):]
	if since := now.Sub(t.asked); len(lacking) == 0 && since < receiptPause || t.stalled && since < z.parts.Saves.Tick/2 {
		return
	}
	body, size := delivery{From: z.area.Name}, 0
	for _, e := range lacking {
		if body.Handovers, size = append(body.Handovers, e.Handover), size+e.size(); size >= maxOfferBytes {
			break
		}
	}
	t.asking, t.asked = true, now
	ask(z, zoneAddress(name), kindDelivery, store.Encode(body), askTimeFor(size), func(r receipt, err error) {
		if t.asking = false; err == nil {
			t.received = r.Received // it falls if the zone has gone back to a checkpoint
		}
		t.stalled = len(body.Handovers) > 0 && t.received < body.Handovers[len(body.Handovers)-1].Sequence
		saved := t.countUpTo(r.Durable)
		for _, e := range t.unsaved[:saved] {
			e.saved = true
		}
		t.unsaved = slices.Delete(t.unsaved, 0, saved)
	})
}

// countUpTo returns how many of the unsaved entries have that number or a lower one.
func (t *target) countUpTo(sequence uint64) int {
	return sort.Search(len(t.unsaved), func(i int) bool { return t.unsaved[i].Sequence > sequence })
}
