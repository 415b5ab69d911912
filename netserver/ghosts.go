package netserver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
)

// ErrGhost is the error of a call that would change a ghost, or the connection that stands in for
// a client of another zone. Only the zones of a cluster have those.
var ErrGhost = errors.New("kagami: it belongs to another zone")

func (s *Server) startGhosts(config ghost.Config) *ghost.Border {
	s.border = ghost.New(ghost.Server{Host: ghostHost{s}, Catalog: s.catalog, Objects: s.objects, Replicator: s.replicator, Welcome: &s.welcome}, config)
	s.probe.Border = s.border
	return s.border
}

// checkRuns refuses a ghost.
func (s *Server) checkRuns(h int32) error {
	if entry := &s.objects.Entries[h]; entry.Ghost {
		return fmt.Errorf("%w: %s %d is a ghost", ErrGhost, entry.Type.Name, entry.ID)
	}
	return nil
}

// ghostHost is the server as its border needs it: see ghost.Host.
type ghostHost struct{ s *Server }

func (host ghostHost) Insert(o identity.Object, id uint64, born bool) (int32, error) {
	if err := host.s.changeable(); err != nil {
		return 0, err
	}
	h, err := host.s.objects.AddGhost(o, id, born)
	if err == nil {
		host.s.enrol(h)
	}
	return h, err
}

func (host ghostHost) Remove(h int32, departure byte) { host.s.detach(h, departure) }

func (host ghostHost) Retire(handles []int32) { host.s.retire(handles) }

func (host ghostHost) RunHandler(m *registry.Message, handler func() error) {
	s := host.s
	var err error
	if panics.Contain(s.config.Logger, func() { err = handler() }, "message", m.Name) != nil {
		s.stats.Panics++
	} else if err != nil {
		if s.stats.HandlerErrors++; s.logLimit.AllowN(s.probe.Now(), 1) {
			s.config.Logger.Warn("kagami: a handler failed", "message", m.Name, "err", err)
		}
	}
}

// retire puts a ghost in the place of each object, before any callback hears of one's despawn.
func (s *Server) retire(handles []int32) {
	type retired struct {
		handle int32
		entity *state.Entity
		owner  uint64
		event  pendingEvent
	}
	var list []retired
	for _, h := range handles {
		if e := s.objects.Entities[h]; e != nil && !e.IsGhost() {
			list = append(list, retired{handle: h, entity: e, owner: s.replicator.OwningPlayer(h)})
		}
	}
	for i := range list {
		r, h := &list[i], list[i].handle
		if c := s.ownerOf(h); c != nil {
			if c.player == h {
				c.setPlayer(objects.None)
			}
			if s.setOwner(h, nil); slices.Contains(c.viewpoints, h) {
				c.dropViewpoint(h)
			}
		}
		r.event = s.events.despawnEvent(h, r.entity)
		s.replicator.Retire(h)
		s.objects.Retire(h)
		s.replaced(h, r.event.object)
		s.border.Await(h, r.owner)
	}
	panics.Each(s.config.Logger, list, func(r retired) { s.events.dispatch(r.event) })
}

// promote puts an object in the place of its ghost, and leaves the callbacks to the caller.
func (s *Server) promote(h int32, o identity.Object) {
	old := s.objects.Entries[h].Object
	s.border.Promote(h)
	s.objects.Promote(h, o)
	s.replicator.Promote(h)
	s.replaced(h, old)
}

// replaced tells the server's other parts that another struct has taken the place of old.
func (s *Server) replaced(h int32, old identity.Object) {
	s.sightings.stopWatchersAt(h)
	s.sightings.replace(h, old)
	s.interest.Replace(h, s.objects.Identity(h))
	s.events.add(h)
}
