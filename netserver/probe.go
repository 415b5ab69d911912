package netserver

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/transport"
)

func init() {
	probe.Open = func(server any) probe.Server { return inside{server.(*Server)} }
}

type inside struct{ s *Server }

func (in inside) AwaitLogins()              { in.s.loginsDone.Wait() }
func (in inside) Manager() interest.Manager { return in.s.sight.Manager() }
func (in inside) Plane() identity.Plane     { return in.s.config.Plane }

func (in inside) ConnOf(link transport.Conn) any {
	for _, c := range slices.Backward(in.s.conns) {
		if link == c.link || link == transport.Conn(c.host) {
			return c
		}
	}
	return nil
}

func (in inside) Pinned(conn uint64, o identity.Object) bool {
	h, ok := in.s.lookUp(o)
	i := slices.IndexFunc(in.s.conns, func(c *Conn) bool { return c.id == conn })
	return ok && i >= 0 && in.s.sight.Pinned(&in.s.conns[i].sight, h)
}

// meterSeconds is how long the meter runs after somebody has read it.
const meterSeconds = 5

// A meter counts the bytes of spawns, shared records and calls by their type.
type meter struct {
	until, ticks    uint64
	types, messages []uint64
}

func (in inside) Traffic() probe.Traffic {
	s, m := in.s, &in.s.meter
	if m.until == 0 {
		m.types, m.messages = make([]uint64, len(s.catalog.Types)), make([]uint64, len(s.catalog.Messages))
		for i := range s.workers {
			s.workers[i].spawnBytes = slices.Clone(m.types)
		}
	}
	m.until = s.tick + uint64(meterSeconds*s.config.TickRate)
	traffic := probe.Traffic{Ticks: m.ticks, Types: map[string]uint64{}, Messages: map[string]uint64{}}
	for _, t := range s.catalog.Types {
		traffic.Types[t.Name] = m.types[t.Index]
		for i := range s.workers {
			traffic.Types[t.Name] += s.workers[i].spawnBytes[t.Index]
		}
	}
	for _, message := range s.catalog.Messages {
		traffic.Messages[message.Name] = m.messages[message.Index]
	}
	return traffic
}

func (s *Server) meterTick() {
	if s.meter.until < s.tick {
		return
	}
	s.meter.ticks++
	s.sight.Tally(func(h int32, bytes int) { s.meter.types[s.nodes[h].typ.Index] += uint64(bytes) })
}

func (s *Server) meterCall(m *registry.Message, size int) {
	if s.meter.until >= s.tick {
		s.meter.messages[m.Index] += uint64(size)
	}
}
