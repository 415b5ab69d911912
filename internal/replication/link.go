package replication

import (
	"encoding/binary"
	"slices"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A ZoneLink is another zone as replication knows it. It is sent the objects in its Area that this
// server runs, whatever their visibility, with all their synced fields and at the full rate. Its
// frames are made of the records that clients get. A new ZoneLink starts with a catch-up frame.
type ZoneLink struct {
	Area Area

	lastFrame uint64
	held      []bool         // by handle
	members   []*linkedState // by handle; nil while it is all defaults
	leftAt    map[int32]bool // those that the frame at hand despawns
}

// linkedState is what a link was last told of an object, beside its records.
type linkedState struct {
	settings   wire.Settings
	attachment wire.Attachment
}

// A LinkFrame is one tick's news for a link.
type LinkFrame struct {
	Frame []byte
	// States are wire.ObjectStates.
	States []byte
	// Passed are the netIds, as uvars, of objects that have come to this server but are not for the link.
	Passed []byte
	// Calls are the RPCs and the messages to observers, each after the netId of its object and
	// a byte that is 1 if it is not for the owner.
	Calls []byte
}

// A linkAssembler puts the frames of links together.
type linkAssembler struct {
	LinkFrame
	encoder  state.Encoder
	sections wire.Sections
	run      []wire.Aliased
}

// LinkFrame returns l's frame of this tick, which is valid until the next call. It comes between
// Encode and Route, in every tick of l's life, and needs StartLinks.
func (r *Replicator) LinkFrame(l *ZoneLink) *LinkFrame {
	a, count := &r.links.assembler, len(r.objects.Entries)
	a.Frame, a.States, a.Passed, a.Calls, a.run = trimmed(a.Frame), trimmed(a.States), a.Passed[:0], trimmed(a.Calls), a.run[:0]
	l.held, l.members = grown(l.held, count), grown(l.members, count)
	if clear(l.leftAt); l.lastFrame == 0 {
		l.leftAt, a.Frame = map[int32]bool{}, wire.AppendCatchUpHead(a.Frame, r.tick)
		for _, e := range r.objects.Entities {
			if e != nil && !e.IsGhost() && l.Area.Holds(e, true) {
				r.spawnOnLink(l, e)
			}
		}
	} else {
		a.Frame = append(wire.AppendFrameHead(a.Frame, r.tick, l.lastFrame), byte(r.shared.aliasBits))
		head := len(a.Frame)
		r.followLink(l)
		if a.Frame = wire.AppendRun(a.Frame, a.run, r.shared.aliasBits); len(a.Frame) == head {
			a.Frame = a.Frame[:head-1]
		}
	}
	r.addLinkCalls(l)
	a.Frame, l.lastFrame = a.sections.Flush(a.Frame), r.tick
	return &a.LinkFrame
}

func (r *Replicator) followLink(l *ZoneLink) {
	a, news := &r.links.assembler, r.linkNews()
	for _, h := range r.objects.Gone() {
		if l.held[h] {
			r.endOnLink(l, h)
		}
	}
	for _, h := range news.promoted {
		if l.held[h] { // it has left and come back since the last frame, and the link may have heard of that
			r.despawnOnLink(l, h, wire.Moved)
		}
	}
	for _, h := range news.changed {
		if e := r.objects.Entities[h]; l.held[h] || !e.IsGhost() {
			r.visitOnLink(l, e)
		}
	}
	limits := [2]float64{l.Area.limit(false), l.Area.limit(true)}
	for _, at := range news.quiet {
		if square, held := l.Area.squareTo(at.x, at.y), l.held[at.handle]; square > limits[1] && held || square <= limits[0] && !held {
			r.visitOnLink(l, r.objects.Entities[at.handle])
		}
	}
	for _, h := range news.promoted {
		if !l.held[h] && !r.objects.Entries[h].Ghost {
			a.Passed = binary.AppendUvarint(a.Passed, r.objects.Entries[h].ID)
		}
	}
}

func (r *Replicator) visitOnLink(l *ZoneLink, e *state.Entity) {
	h := e.Handle
	switch held := l.held[h]; {
	case !l.Area.Holds(e, held):
		if held {
			r.despawnOnLink(l, h, wire.LeftView)
		}
	case !held:
		r.spawnOnLink(l, e)
	default:
		if r.addLinkChanges(e); e.Related() || r.links.news.restated.Has(h) {
			r.restate(l, e)
		}
		if e.IsGhost() {
			r.despawnOnLink(l, h, wire.Moved)
		}
	}
}

func (r *Replicator) spawnOnLink(l *ZoneLink, e *state.Entity) {
	a := &r.links.assembler
	*a.sections.Spawns() = a.encoder.AppendLinkSpawn(*a.sections.Spawns(), e, r.tick, r.objects.Entries[e.Handle].IsNew())
	l.held[e.Handle] = true
	r.restate(l, e)
}

func (r *Replicator) despawnOnLink(l *ZoneLink, h int32, departure byte) {
	r.links.assembler.sections.Despawn(r.objects.Entries[h].ID, departure)
	l.held[h], l.members[h], l.leftAt[h] = false, nil, true
}

// endOnLink sends the last changes of a despawned object, and who may get them.
func (r *Replicator) endOnLink(l *ZoneLink, h int32) {
	a, entry := &r.links.assembler, &r.objects.Entries[h]
	if private := r.private[h]; private != nil {
		a.Frame = append(a.Frame, private.finalDelta...)
		r.addLinkPrivate(h)
		if only := private.restriction; only != nil {
			a.States = (&wire.Settings{Visibility: uint8(only.visibility)}).Append(a.States, entry.ID)
		}
	}
	r.despawnOnLink(l, h, entry.Departure)
}

func (r *Replicator) addLinkChanges(e *state.Entity) {
	a, h := &r.links.assembler, e.Handle
	if r.shared.records.size(h) > 0 {
		a.Frame = r.shared.records.appendRecord(slices.Grow(a.Frame, recordRoom), h)
	}
	update := r.shared.updates[0].byHandle[h]
	if e.Related() && r.families.routes(h) {
		update = r.families.nodes[h].world.updates[0]
	}
	if update.Len() > 0 {
		a.run = append(a.run, wire.Aliased{Alias: uint32(h), Update: update})
	}
	if e.HasPrivate() && r.private[h] != nil {
		r.addLinkPrivate(h)
	}
}

func (r *Replicator) addLinkPrivate(h int32) {
	section, records := r.links.assembler.sections.Private(), &r.private[h].records
	for _, record := range [...][]byte{records.Owner, records.Team} {
		if len(record) > 0 {
			*section = append(binary.AppendUvarint(*section, uint64(h)), record...)
		}
	}
}

// restate sends an object's settings and its attachment, if they differ from what the link has.
func (r *Replicator) restate(l *ZoneLink, e *state.Entity) {
	a, h := &r.links.assembler, e.Handle
	var was linkedState
	if l.members[h] != nil {
		was = *l.members[h]
	}
	now := linkedState{r.settingsOf(e), r.attachmentOf(e)}
	if e.IsGhost() { // its owner is on its way too
		now.settings.Owner = was.settings.Owner
	}
	if now == was {
		return
	}
	if now.settings != was.settings {
		a.States = now.settings.Append(a.States, e.ID)
	}
	if now.attachment != was.attachment {
		a.States = now.attachment.Append(a.States, e.ID, uint32(r.tick))
	}
	if l.members[h] == nil {
		l.members[h] = new(linkedState)
	}
	*l.members[h] = now
}

func (r *Replicator) settingsOf(e *state.Entity) wire.Settings {
	s := wire.Settings{
		Visibility: uint8(e.Visibility), Lookout: e.Lookout, Stays: e.Stays, FollowsOwner: e.FollowsOwner,
		ViewRange: e.ViewRange, VisibleRange: e.VisibleRange(), Owner: r.OwningPlayer(e.Handle),
	}
	if rate, own := r.OwnRate(e.Handle); own {
		s.RateScale, s.RateLevel, s.RateExempt = rate.Scale, rate.Level, rate.Exempt
	}
	return s
}

// OwningPlayer returns the netId of the player of an object's owner, or 0.
func (r *Replicator) OwningPlayer(h int32) uint64 {
	if owner := r.objects.Entries[h].Owner; owner != 0 {
		if p := r.peerByID[owner]; p != nil && p.player != objects.None {
			return r.objects.Entries[p.player].ID
		}
	}
	return 0
}

func (r *Replicator) attachmentOf(e *state.Entity) (a wire.Attachment) {
	n := r.families.node(e.Handle)
	if n == nil {
		return a
	}
	if parent := e.Parent(); parent != nil {
		local := e.LocalStream()
		a.Parent, a.Local, a.LocalTurn = parent.ID, local.Motion, local.Turn
	}
	if a.Spins = e.Spins(); a.Spins {
		a.Spin = n.stream(a.Parent != 0).spin.Motion
	}
	return a
}

func (r *Replicator) addLinkCalls(l *ZoneLink) {
	a, q := &r.links.assembler, &r.calls
	for i := range q.calls {
		c := &q.calls[i]
		if (c.Audience == ToObservers || c.Audience == ToOthers) && !c.relayed && (l.held[c.Object] || l.leftAt[c.Object]) {
			a.Calls = append(binary.AppendUvarint(a.Calls, r.objects.Entries[c.Object].ID), byte(c.Audience-ToObservers))
			a.Calls = append(a.Calls, q.bytes[c.start:c.end]...)
		}
	}
}
