package netserver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
)

// A frozenPlayer is what a transfer has taken out of the world. Being despawned, it is out of the
// game's reach, so nothing can happen to it that the target would not have.
type frozenPlayer struct {
	transfer.Player
	batch    *save.Batch // the same structs, to spawn again
	riders   []rider
	tick     uint64 // whose frames despawn them
	owedThen int
}

// A rider is another connection's object, which the freeze has parted from its parent.
type rider struct {
	child, parent *state.Entity
	id            uint64 // the child's
}

// IsFrozen reports whether a transfer has despawned o, and has yet to commit or to spawn it again.
// An [OnDespawn] callback must leave such an object as it is, and not give it to a pool.
func (s *Server) IsFrozen(o identity.Object) bool { return s.transfers.frozen[cast.EntityOf(o)] }

func (c *Conn) isFrozen() bool { return c.leaving != nil && c.leaving.stage >= suspended }

// ignores reports whether an input comes after the client's word that it would hold them. Only
// an unreliable call that was late can, and it must not change what has been captured.
func (c *Conn) ignores(payload []byte) bool {
	if c.leaving.stage < following || len(payload) > 0 && payload[0] == wire.InAck {
		return false
	}
	c.drop("an input", 0, dropFrozen)
	return true
}

// keepFrames starts the log of frames, on a connection that has none for a resume.
func (c *Conn) keepFrames() {
	if c.resume == nil {
		c.resume = new(resumeState)
	}
}

func (c *Conn) stopKeepingFrames() {
	if !c.canResume() {
		c.resume = nil
	}
}

// owedSteps returns the predicted steps that the client may make up, once it has its objects again.
func (f *frozenPlayer) owedSteps(s *Server) int { return f.owedThen + int(s.TickNumber()-f.tick) }

// freeze follows the client's last frame.
func (t *outgoing) freeze() {
	s, c := t.server, t.conn
	f := &frozenPlayer{Player: transfer.Player{Scene: c.scene}, tick: s.TickNumber()}
	err := errors.New("Config.ExportSession panicked") //nolint:staticcheck // a field's name
	c.run(func() { f.Session, f.HasSession, err = c.exportSession() })
	handles := s.saves.ConnHandles(c.id)
	var body []byte
	if err == nil {
		body, err = f.capture(c, handles)
	}
	if err != nil {
		t.fail(fmt.Errorf("kagami: freezing a player for a transfer: %w", err))
		return
	}
	f.batch, t.frozen = s.saves.BatchOf(handles), f
	c.finalTick = max(c.finalTick, f.tick) // so that no teardown thaws it in the same frame
	for _, h := range handles {
		for _, child := range s.objects.Entities[h].Children() {
			if owner := s.ownerOf(child.Handle); owner != nil && owner != c {
				f.riders = append(f.riders, rider{child, child.Parent(), child.ID})
			}
		}
	}
	t.ask(preparing, transfer.Prepare, body)
	s.withdraw(handles)
}

func (c *Conn) exportSession() (session []byte, exported bool, err error) {
	switch export := c.server.config.ExportSession; {
	case export != nil:
		session, err = export(c)
		return session, true, err
	case c.session != nil:
		return nil, false, errors.New("the connection has a session, and there is no Config.ExportSession to carry it")
	}
	return nil, false, nil
}

func (f *frozenPlayer) capture(c *Conn, handles []int32) (body []byte, err error) {
	s := c.server
	snapshot, err := s.saves.Capture(handles, save.Selection{Transient: true})
	if err != nil {
		return nil, err
	}
	for _, h := range s.objects.Owned(c.id) {
		o := transfer.Owned{ID: s.objects.Entries[h].ID, Player: h == c.player, Viewpoint: slices.Contains(s.viewers[h], c)}
		o.Sequences, o.Space = s.replicator.WriteSequences(h)
		f.Owned = append(f.Owned, o)
	}
	if p := c.predictor; p != nil {
		f.owedThen = p.buffer.Owed()
		for _, t := range s.catalog.Types {
			if step := p.steppers[t]; step != nil {
				active := slices.ContainsFunc(p.objects, func(o *predicted) bool { return o.stepper == step })
				f.Predicted = append(f.Predicted, transfer.Predicted{Type: t.Index, Active: active, Layout: step.layout})
			}
		}
	}
	f.Objects = snapshot.Bytes()
	if body, f.Session = f.Append(nil), nil; len(body) > transfer.MaxBytes/2 {
		return nil, fmt.Errorf("it takes %d bytes, past %d", len(body), transfer.MaxBytes/2)
	}
	return body, nil
}

// withdraw despawns all of the objects before any callback hears of one. In a zone they leave ghosts.
func (s *Server) withdraw(handles []int32) {
	if s.transfers.frozen == nil {
		s.transfers.frozen = map[*state.Entity]bool{}
	}
	for _, h := range handles {
		s.transfers.frozen[s.objects.Entities[h]] = true
	}
	if s.border != nil {
		s.retire(handles)
	} else {
		s.takeOutAll(handles, wire.Unspawned)
	}
}

// takeOutAll runs the callbacks once all of the objects are despawned.
func (s *Server) takeOutAll(handles []int32, departure byte) {
	entities := make(map[int32]*state.Entity, len(handles))
	for _, h := range slices.Backward(handles) {
		entities[h] = s.objects.Entities[h]
		s.detach(h, departure)
	}
	panics.Each(s.config.Logger, handles, func(h int32) { s.events.despawned(h, entities[h]) })
}

// discard follows the commit. The structs can never be spawned again.
func (all *transfers) discard(f *frozenPlayer) {
	for _, o := range f.batch.Objects {
		e := cast.EntityOf(o)
		delete(all.frozen, e)
		e.Destroyed = true
	}
}

// mayThaw reports whether the frame that despawns the objects has gone out. One frame cannot tell
// of a netId twice.
func (t *outgoing) mayThaw() bool { return t.frozen == nil || t.frozen.tick < t.server.TickNumber() }

// thaw puts back what was frozen, if anything was.
func (t *outgoing) thaw() {
	s, c, f := t.server, t.conn, t.frozen
	if t.frozen = nil; f == nil {
		return
	}
	for _, o := range f.batch.Objects {
		delete(s.transfers.frozen, cast.EntityOf(o))
	}
	handles, _, err := s.saves.Insert(f.batch, 0)
	if err != nil { // the game has loaded another copy of them
		t.failure = errors.Join(t.failure, fmt.Errorf("kagami: the player cannot be thawed: %w", err))
		return
	}
	for _, r := range f.riders {
		if r.child.World == r.parent.World && r.child.ID == r.id && r.child.Parent() == nil {
			_ = r.child.SetParent(r.parent) // one that has changed its scene stays behind
		}
	}
	c.seat(&f.Player, f.owedSteps(s), func(_ *state.Type, slot int) (int, bool) { return slot, true })
	panics.Each(s.config.Logger, handles, s.dispatchOwner)
}

// seat gives c back what its client has owned all along, and runs no callback. slotOf finds a
// slot of the server that froze it.
func (c *Conn) seat(p *transfer.Player, owedSteps int, slotOf func(t *state.Type, slot int) (int, bool)) {
	s := c.server
	for _, o := range p.Owned {
		h, _ := s.objects.ByID(o.ID)
		s.setOwner(h, c)
		for theirs, counter := range o.Sequences {
			if slot, ok := slotOf(s.objects.Entries[h].Type, theirs); ok {
				s.replicator.ContinueWrites(h, slot, counter, o.Space)
			}
		}
		if o.Viewpoint {
			c.addViewpoint(h)
		}
		if o.Player && c.Player() == nil { // or else the game has given it another meanwhile
			if c.setPlayer(h); c.scene != p.Scene {
				s.objects.Identity(h).SetScene(c.scene)
			}
		}
	}
	if c.predictor != nil && c.reason == nil {
		c.listPredicted()
		c.predictor.buffer.Owe(owedSteps)
	}
}
