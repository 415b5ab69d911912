package netserver

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
)

// A telling is one event of an object on its way through the game's callbacks. A callback may
// cause the object's next event, and then the other callbacks first get to hear of this one.
// So each of them hears an object's events in the order in which they happened.
type telling struct {
	entity   *state.Entity
	object   identity.Object
	old, now *Conn
	owner    []func(o identity.Object, old, now *Conn) // still to be called, and then:
	plain    []func(identity.Object)
}

func (s *Server) tell(t telling) {
	if len(t.owner)+len(t.plain) == 0 {
		return
	}
	depth := len(s.tellings)
	s.tellings = append(s.tellings, t)
	defer func() { s.tellings[depth], s.tellings = telling{}, s.tellings[:depth] }()
	s.catchUp(t.entity)
}

// catchUp finishes what is being told of e.
func (s *Server) catchUp(e *state.Entity) {
	for i := 0; i < len(s.tellings); {
		switch t := &s.tellings[i]; {
		case t.entity == e && len(t.owner) > 0:
			callback := t.owner[0]
			t.owner = t.owner[1:]
			callback(t.object, t.old, t.now)
		case t.entity == e && len(t.plain) > 0:
			callback := t.plain[0]
			t.plain = t.plain[1:]
			callback(t.object)
		default:
			i++
		}
	}
}

// start makes sure that the callbacks have heard of the spawn of h, and of all since.
func (s *Server) start(h int32) {
	switch n, e := &s.nodes[h], s.entities[h]; {
	case e == nil:
	case n.started:
		s.catchUp(e)
	default:
		n.started = true
		s.tell(telling{entity: e, object: n.object, plain: s.onSpawn.For(n.typ)})
	}
}

// tellOwner calls the owner callbacks, unless they know the owner of h already.
func (s *Server) tellOwner(h int32) {
	if s.start(h); s.entities[h] != nil {
		s.tell(s.ownerNews(s.entities[h], h, s.ownerOf(h)))
	}
}

func (s *Server) ownerNews(e *state.Entity, h int32, owner *Conn) telling {
	n := &s.nodes[h]
	t := telling{entity: e, object: n.object, now: owner}
	if n.ties != nil && n.ties.toldOwner != owner {
		t.old, t.owner, n.ties.toldOwner = n.ties.toldOwner, s.onOwnerChange.For(n.typ), owner
	}
	return t
}
