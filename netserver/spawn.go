package netserver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/wire"
)

var errNilObject = errors.New("kagami: the object is nil")

// handleOf returns the handle of an object that is about to be acted on.
func (s *Server) handleOf(o identity.Object) (int32, error) {
	h, err := s.handleOfAny(o)
	if err != nil {
		return 0, err
	}
	return h, s.checkRuns(h)
}

// handleOfAny is handleOf for an act that changes nothing of the object, which may be a ghost.
func (s *Server) handleOfAny(o identity.Object) (int32, error) {
	if err := s.changeable(); err != nil {
		return 0, err
	}
	h, ok := s.objects.Find(o)
	if !ok {
		return 0, fmt.Errorf("%w: a %T", ErrNotSpawned, o)
	}
	return h, nil
}

// Spawn gives o a netId and starts to replicate it.
func (s *Server) Spawn(o identity.Object) error {
	h, err := s.insert(o)
	if err == nil {
		s.events.spawned(h)
	}
	return err
}

// insert is Spawn without the callbacks.
func (s *Server) insert(o identity.Object) (int32, error) {
	e := cast.EntityOf(o)
	if e != nil && e.World == nil {
		s.events.finish(e)
	}
	switch err := s.changeable(); {
	case err != nil:
		return 0, err
	case e == nil:
		return 0, errNilObject
	case e.World != nil:
		return 0, fmt.Errorf("%w: a %T with netId %d", ErrAlreadySpawned, o, e.ID)
	case s.transfers.frozen[e]:
		return 0, fmt.Errorf("%w: this %T is frozen", ErrTransferring, o)
	case e.Destroyed:
		return 0, fmt.Errorf("kagami: this %T was destroyed: use Unspawn for an object that is to be spawned again", o)
	}
	h, err := s.objects.Add(o)
	if err == nil {
		s.enrol(h)
	}
	return h, err
}

// enrol tells the server's other parts of an object that has been added to the table.
func (s *Server) enrol(h int32) {
	s.interest.Add(h, s.objects.Identity(h))
	s.replicator.Spawn(h)
	s.events.add(h)
}

// Unspawn stops replicating o, which may be spawned again, under a new netId. What o still
// had to send is captured at once, so a pool may reset it as soon as this returns.
func (s *Server) Unspawn(o identity.Object) error { return s.remove(o, wire.Unspawned) }

// Destroy is Unspawn for good. Clients can tell the two apart.
func (s *Server) Destroy(o identity.Object) error { return s.remove(o, wire.Destroyed) }

func (s *Server) remove(o identity.Object, departure byte) error {
	if h, ok := s.objects.Find(o); ok && !s.frozen && s.checkRuns(h) == nil { // disconnect callbacks may do this at shutdown too
		s.despawn(h, departure)
		return nil
	}
	_, err := s.handleOf(o)
	return err
}

// despawn does nothing if h is gone already.
func (s *Server) despawn(h int32, departure byte) {
	s.steps(func() { s.events.spawned(h) }, func() { s.takeOut(h, departure) })
}

// takeOut follows the callbacks of all that happened to h before, which may have despawned it.
func (s *Server) takeOut(h int32, departure byte) {
	e := s.objects.Entities[h]
	if e == nil {
		return
	}
	if s.detach(h, departure); !s.objects.Entries[h].Ghost {
		s.events.despawned(h, e)
	}
}

// detach is takeOut without the callbacks.
func (s *Server) detach(h int32, departure byte) {
	s.replicator.Despawn(h)
	if c := s.ownerOf(h); c != nil && c.player == h {
		c.setPlayer(objects.None)
	}
	for _, c := range slices.Clone(s.viewers[h]) {
		c.dropViewpoint(h)
	}
	s.sightings.stopWatchersAt(h)
	s.interest.Remove(h)
	s.objects.Remove(h, departure)
}

// Spawned returns the object with that netId, which in a cluster may be a ghost.
func (s *Server) Spawned(id identity.NetID) (identity.Object, bool) {
	if h, ok := s.objects.ByID(uint64(id)); ok {
		return s.objects.Entries[h].Object, true
	}
	return nil, false
}
