package netserver

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// objects is the spawned map. An object has a dense handle, which indexes the slices here
// and in the observer index, and is reused after the tick in which it is despawned.
type objects struct {
	entities []*state.Entity // nil once despawned
	nodes    []node
	byID     map[uint64]int32
	byType   [][]int32
	lastID   uint64

	free, births, deaths []int32
}

// A node is one spawn of an object. It lasts to the end of the tick that despawns it,
// by when the game may have reset or spawned the object again.
type node struct {
	object         identity.Object
	typ            *state.Type
	id             uint64
	ties           *ties
	typeAt         int32
	started        bool  // the spawn callbacks have begun
	team, sentTeam int32 // kept only for a type with team fields
	born, gone     bool  // in this tick
	departure      byte  // why it is gone
}

// ties are what only some objects need.
type ties struct {
	owner     *Conn
	sentOwner *Conn // as of the last frame
	toldOwner *Conn // as the callbacks know it
	ownedAt   int
	claims    []claim // by slot, if an owner may write any
	viewers   []*Conn // those that have it as a viewpoint, besides as their player
	watchers  []*watcher

	records  state.Private // this tick's
	farewell []byte        // its last shared record, once it is gone
	noticed  bool
	hidden   bool    // it was ForceHidden when it went
	mourners []*Conn // who held it when it went
}

func (s *Server) tiesOf(h int32) *ties {
	n := &s.nodes[h]
	if n.ties == nil {
		n.ties = new(ties)
	}
	return n.ties
}

var errNilObject = errors.New("kagami: the object is nil")

// lookUp returns the handle of o, if o is spawned here.
func (s *Server) lookUp(o identity.Object) (h int32, ok bool) {
	e := cast.EntityOf(o)
	if e == nil || e.World != &s.world || s.entities[e.Handle] != e {
		return 0, false
	}
	return e.Handle, true
}

// handleOf returns the handle of an object that is about to be acted on.
func (s *Server) handleOf(o identity.Object) (int32, error) {
	if err := s.changeable(); err != nil {
		return 0, err
	}
	h, ok := s.lookUp(o)
	if !ok {
		return 0, fmt.Errorf("%w: a %T", ErrNotSpawned, o)
	}
	return h, nil
}

// Spawn gives o a netId and starts to replicate it.
func (s *Server) Spawn(o identity.Object) error {
	h, err := s.insert(o)
	if err == nil {
		s.start(h)
	}
	return err
}

// insert is Spawn without the callbacks.
func (s *Server) insert(o identity.Object) (int32, error) {
	e := cast.EntityOf(o)
	if e != nil && e.World == nil {
		s.catchUp(e)
	}
	switch err := s.changeable(); {
	case err != nil:
		return 0, err
	case e == nil:
		return 0, errNilObject
	case e.World != nil:
		return 0, fmt.Errorf("%w: a %T with netId %d", ErrAlreadySpawned, o, e.ID)
	case e.Destroyed:
		return 0, fmt.Errorf("kagami: this %T was destroyed: use Unspawn for an object that is to be spawned again", o)
	}
	t, err := s.catalog.Type(reflect.TypeOf(o))
	if err != nil {
		return 0, err
	}
	if len(s.free) == 0 {
		s.free = append(s.free, int32(len(s.nodes)))
		s.nodes, s.entities = append(s.nodes, node{}), append(s.entities, nil)
	}
	h := s.free[len(s.free)-1]
	if err := e.Attach(&s.world, t, o, s.lastID+1, h); err != nil {
		return 0, fmt.Errorf("kagami: spawning a %T: %w", o, err)
	}
	s.lastID++
	s.free, s.births = s.free[:len(s.free)-1], append(s.births, h)
	s.entities[h], s.nodes[h] = e, node{object: o, typ: t, id: e.ID, typeAt: int32(len(s.byType[t.Index])), born: true}
	s.byID[e.ID], s.byType[t.Index] = h, append(s.byType[t.Index], h)
	s.sight.Add(h, cast.Identity(e))
	return h, nil
}

// Unspawn stops replicating o, which may be spawned again, under a new netId. What o still
// had to send is captured at once, so a pool may reset it as soon as this returns.
func (s *Server) Unspawn(o identity.Object) error { return s.remove(o, wire.Unspawned) }

// Destroy is Unspawn for good. Clients can tell the two apart.
func (s *Server) Destroy(o identity.Object) error { return s.remove(o, wire.Destroyed) }

func (s *Server) remove(o identity.Object, departure byte) error {
	if h, ok := s.lookUp(o); ok && !s.standing { // disconnect callbacks may do this at shutdown too
		s.despawn(h, departure)
		return nil
	}
	_, err := s.handleOf(o)
	return err
}

// despawn does nothing if h is gone already.
func (s *Server) despawn(h int32, departure byte) {
	s.start(h)
	e := s.entities[h]
	if e == nil {
		return
	}
	s.capture(h, e)
	s.untie(h)
	s.sight.Remove(h)
	n := &s.nodes[h]
	peers := s.byType[n.typ.Index]
	moved := peers[len(peers)-1]
	peers[n.typeAt], s.nodes[moved].typeAt, s.byType[n.typ.Index] = moved, n.typeAt, peers[:len(peers)-1]
	delete(s.byID, n.id)
	n.gone, n.departure, s.entities[h], s.deaths = true, departure, nil, append(s.deaths, h)
	e.Detach()
	e.Destroyed = departure == wire.Destroyed

	last := s.ownerNews(e, h, nil)
	last.plain = s.onDespawn.For(n.typ)
	s.tell(last)
}

// capture keeps an object's last changes for those who held it.
func (s *Server) capture(h int32, e *state.Entity) {
	if e.HasPrivate() {
		s.tiesOf(h).records = s.farewells.CommitPrivate(e)
	}
	if record := s.farewells.Commit(e, s.tick); record != nil {
		s.tiesOf(h).farewell = slices.Clone(record)
	}
	if s.nodes[h].team = e.Team; e.Visibility == state.ForceHidden {
		s.tiesOf(h).hidden = true
	}
}

// untie ends what connections and watchers have to do with h. Its owner stays on record,
// for the last frame.
func (s *Server) untie(h int32) {
	t := s.nodes[h].ties
	if t == nil {
		return
	}
	if c := t.owner; c != nil {
		if c.player == h {
			s.setPlayer(c, noPlayer)
		}
		s.unlist(c, t)
	}
	for _, c := range slices.Clone(t.viewers) {
		s.dropViewpoint(c, h)
	}
	for _, w := range slices.Clone(t.watchers) {
		s.stopWatcher(w)
	}
}

// Spawned returns the object with that netId.
func (s *Server) Spawned(id identity.NetID) (identity.Object, bool) {
	if h, ok := s.byID[uint64(id)]; ok {
		return s.nodes[h].object, true
	}
	return nil, false
}

// forgetTick drops what was kept for the tick's frames.
func (s *Server) forgetTick() {
	s.forgetNotices()
	s.refreshQueries()
	for _, h := range s.births {
		s.nodes[h].born = false
	}
	for _, h := range s.deaths {
		s.nodes[h] = node{}
	}
	s.free = append(s.free, s.deaths...)
	s.births, s.deaths = s.births[:0], s.deaths[:0]
	s.resetEncoder(&s.farewells)
	for i := range s.workers {
		s.resetEncoder(&s.workers[i].Encoder)
	}
}
