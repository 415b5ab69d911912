package ghost

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// apply changes the ghosts as the frame that src has just decoded says, with the rest of its body.
func (b *Border) apply(src *source, bd *body) error {
	f := &src.frame
	if src.clock.latest = f.Tick; f.CatchUp {
		b.releaseAbsent(src)
	}
	for i := range f.Updates {
		if u, g := &f.Updates[i], b.followerOf(src, f.Updates[i].ID); g != nil {
			u.ApplyMove(&g.base.Motion, 0, uint32(f.Tick))
			g.base.Turn = u.ApplyTurn(g.base.Turn, 0)
			b.stir(g)
		}
	}
	for _, records := range [...][]wire.Record{f.Changes, f.Private} {
		for i := range records {
			if g := b.followerOf(src, records[i].ID); g != nil {
				b.applyRecord(g, &records[i], false)
			}
		}
	}
	// An object that has left and come back is both despawned and spawned, and simply stays.
	var spawned map[uint64]bool
	if len(f.Despawns) > 0 && len(f.Spawns) > 0 {
		spawned = spawnedIDs(f)
	}
	for i := range f.Spawns {
		if err := b.applySpawn(src, &f.Spawns[i]); err != nil {
			return err
		}
	}
	if err := b.applyStates(src, bd.States); err != nil {
		return err
	}
	for _, d := range f.Despawns {
		if !spawned[d.ID] {
			b.applyDespawn(src, d)
		}
	}
	for r := wire.NewReader(bd.Passed); r.More(); {
		b.passOver(src, r.Uvarint())
	}
	return b.relayCalls(src, bd.Calls)
}

func spawnedIDs(f *wire.Frame) map[uint64]bool {
	ids := make(map[uint64]bool, len(f.Spawns))
	for i := range f.Spawns {
		ids[f.Spawns[i].ID] = true
	}
	return ids
}

// releaseAbsent precedes the spawns of a catch-up frame. What it lacks may be on its way to another zone.
func (b *Border) releaseAbsent(src *source) {
	clear(src.unfollowed)
	present := spawnedIDs(&src.frame)
	for _, g := range b.following(src) {
		if !present[g.id] {
			b.release(g)
		}
	}
}

func (b *Border) followerOf(src *source, id uint64) *ghost {
	if g := b.ghosts[id]; g != nil && g.source == src {
		return g
	}
	return nil
}

func (b *Border) applyRecord(g *ghost, record *wire.Record, spawn bool) {
	if record.Whole {
		g.base = state.Baseline{Motion: record.WholeMotion(uint32(g.source.frame.Tick)), Turn: record.Turn}
		g.teleport = g.teleport || record.Extras&wire.ExtraTeleport != 0
		b.stir(g)
	}
	e, schema := g.entity, g.source.schema
	write := func(i int, encoded []byte) {
		if f := g.bound.fields[i]; f != nil {
			if err := e.MirrorField(f, encoded, spawn); err != nil {
				schema.unbind(g.bound, i, err)
			}
		}
	}
	e.Mirror(func() {
		if record.Extras&wire.ExtraTeam != 0 && record.Team != e.Team {
			e.SetTeam(record.Team)
		}
		values := record.Values
		for i := 0; spawn && i < len(g.bound.fields); i++ { // what a spawn leaves out is zero
			if len(values) > 0 && values[0].Field == i {
				values = values[1:]
			} else {
				write(i, nil)
			}
		}
		for _, value := range record.Values {
			write(value.Field, value.Encoded)
		}
	})
}

func (b *Border) applySpawn(src *source, spawn *wire.Spawn) error {
	bound, g := &src.schema.types[spawn.Type], b.ghosts[spawn.ID]
	switch {
	case spawn.ID > objects.MaxID || spawn.Scene != src.zone.Scene:
		return fmt.Errorf("it has spawned object %d in the scene %q", spawn.ID, spawn.Scene)
	case bound.local == nil || g != nil && g.entity.Type != bound.local:
		return nil
	case g == nil && b.isTaken(spawn.ID),
		g != nil && src.frame.CatchUp && g.source != nil && g.source != src && !g.ending && b.isLive(g.source):
		src.unfollowed[spawn.ID] = b.now()
		return nil
	case g == nil:
		var err error
		if g, err = b.insert(src, spawn, bound.local); err != nil {
			return err
		}
	default:
		b.applySettings(g, &wire.Settings{})
	}
	b.claim(g, src, bound)
	b.applyRecord(g, &spawn.Record, true)
	return nil
}

// goneIDs are the netIds of the first so many objects that were despawned in one tick.
type goneIDs struct {
	tick   uint64
	listed int
	ids    map[uint64]bool
}

// isTaken reports whether this server runs an object, or has despawned it in this tick.
func (b *Border) isTaken(id uint64) bool {
	table := b.server.Objects
	if b.gone.tick != b.now() {
		b.gone = goneIDs{tick: b.now()}
	}
	for _, h := range table.Gone()[b.gone.listed:] {
		if b.gone.ids == nil {
			b.gone.ids = map[uint64]bool{}
		}
		b.gone.ids[table.Entries[h].ID] = true
	}
	b.gone.listed = len(table.Gone())
	_, spawned := table.ByID(id)
	return spawned || b.gone.ids[id]
}

func (b *Border) insert(src *source, spawn *wire.Spawn, t *state.Type) (*ghost, error) {
	object, e := t.New()
	tick := uint32(src.frame.Tick)
	e.Position = state.PositionAt(new(spawn.WholeMotion(tick)), tick, src.schema.quantum).Clamped()
	e.Rotation, e.Scene, e.Team = state.RotationOf(spawn.Turn), spawn.Scene, spawn.Team
	if _, err := b.server.Host.Insert(object.(identity.Object), spawn.ID, spawn.Born); err != nil {
		return nil, err
	}
	g := &ghost{id: spawn.ID, entity: e}
	b.ghosts[g.id] = g
	return g, nil
}

func (b *Border) applyStates(src *source, states []byte) error {
	r := wire.NewReader(states)
	for r.More() {
		s := r.ObjectState(uint32(src.frame.Tick), int(state.PinnedOnly)+1)
		switch g := b.followerOf(src, s.ID); {
		case g == nil || r.Err() != nil:
		case s.Settings != nil:
			b.applySettings(g, s.Settings)
		default:
			if g.attachment = s.Attachment; *s.Attachment == (wire.Attachment{}) {
				g.attachment = nil
			}
			b.stir(g)
		}
	}
	return r.Err()
}

func (b *Border) applySettings(g *ghost, s *wire.Settings) {
	e := g.entity
	e.Visibility, e.Lookout, e.Stays, e.FollowsOwner = state.Visibility(s.Visibility), s.Lookout, s.Stays, s.FollowsOwner
	if e.ViewRange, g.owner = s.ViewRange, s.Owner; s.VisibleRange != e.VisibleRange() {
		e.SetVisibleRange(s.VisibleRange)
	}
	if e.Invalidate(); s.RateScale == 0 {
		b.server.Replicator.ResetRate(e.Handle)
	} else {
		b.server.Replicator.SetRate(e.Handle, replication.Rate{Scale: s.RateScale, Level: s.RateLevel, Exempt: s.RateExempt})
	}
}

func (b *Border) applyDespawn(src *source, d wire.Despawn) {
	delete(src.unfollowed, d.ID)
	switch g := b.ghosts[d.ID]; {
	case g == nil:
	case g.source == src:
		if b.place(g, src.frame.Tick); d.Why == wire.Moved {
			b.release(g)
		} else {
			b.end(g, d.Why)
		}
	case d.Why != wire.Moved:
		b.passOver(src, d.ID)
	}
}

// relayCalls sends the RPCs of a source's objects to this server's clients. An object need not follow
// the source for that: the last RPCs of one that has come here may arrive after it.
func (b *Border) relayCalls(src *source, calls []byte) error {
	r := wire.NewReader(calls)
	for r.More() {
		id, exceptOwner, c := r.Uvarint(), r.Byte() != 0, r.Call()
		if c.Form > wire.FormObject || c.Message >= uint64(len(src.schema.messages)) {
			r.Failf("there is no call of form %d with message %d", c.Form, c.Message)
		}
		if h, spawned := b.server.Objects.ByID(id); spawned && r.Err() == nil && src.schema.messages[c.Message] != nil {
			audience := replication.ToObservers
			if exceptOwner { // who may have come here since
				audience = replication.ToOthers
			}
			b.server.Replicator.Relay(replication.Call{Audience: audience, Object: h}, src.schema.messages[c.Message], c.Form, c.Body)
		}
	}
	return r.Err()
}
