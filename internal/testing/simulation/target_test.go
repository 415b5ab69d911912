package simulation

import (
	"log/slog"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// settleTicks is long enough for the target to have had all that a client held, a second of inputs included.
const settleTicks = tickRate + 5

var sourceIDs, targetIDs = netserver.IDRange{First: 1, Last: 1 << 30}, netserver.IDRange{First: 1<<30 + 1, Last: 2 << 30}

// target returns the server that transfers go to. Nothing happens there but what the travellers do.
func (g *game) target() *netserver.Server {
	if g.other != nil {
		return g.other
	}
	s, err := netserver.New(g.schema, netserver.Config{
		Plane: g.plane, Quantum: g.quantum, Workers: 1, TickRate: tickRate, IDs: targetIDs, Logger: slog.New(slog.DiscardHandler),
		ImportSession: func(name []byte) (any, error) {
			return g.peers[slices.IndexFunc(g.peers, func(p *peer) bool { return p.name == string(name) })], nil
		},
	})
	g.must(err)
	netserver.Predict(s, func(r *runner, in stick, _ time.Duration) { r.run(in, func(int32) {}) })
	s.OnArrive(g.checkArrival)
	netserver.Handle(s, func(c *netserver.Conn, m note) error {
		c.Session().(*peer).receivedAbroad(m.Serial)
		return nil
	})
	netserver.HandleRequest(s, func(c *netserver.Conn, m question, reply func(note, error)) {
		c.Session().(*peer).receivedAbroad(m.Serial)
		reply(note{Serial: m.Serial}, nil)
	})
	g.other = s
	return s
}

func (p *peer) targetDialer() transport.Dialer {
	return fixture.DialFunc(func() transport.Conn { return fixture.Pipe(p.target()) })
}

// checkArrival compares what the target has got with the model of what was frozen.
func (g *game) checkArrival(c *netserver.Conn) {
	p := c.Session().(*peer)
	j := p.journey
	g.check(j.conn == nil && !j.done && p.endedIn != 0, "%v arrives twice, or while the source has it", p)
	j.conn = c
	for _, t := range j.frozen {
		o, ok := g.other.Spawned(t.id)
		g.check(ok && (g.other.Owner(o) == c) == (t.owner == p) && (c.Player() == o) == (t == j.player), "%v arrives without %v, or in another standing", p, t)
		id := identity.Of(o)
		g.check((near(t.position, id.Position(), 1e-5) || overstretched(id) || j.rejoins(id)) && t.team == id.Team(), "%v arrives at %v in team %d, from %v", t, id.Position(), id.Team(), t.position)
		scene := t.scene
		if player := c.Player(); p.scene != j.scene && player != nil && carries(player, o) {
			scene = p.scene // the game has changed it since the freeze
		}
		same(g, scene, id.Scene(), "the scene of %v on the target", t)
		for i, f := range o.(object).fields() {
			sameList(g, t.values[i], f.read(), "field %d of %v on the target", i, t)
		}
	}
	g.count.transfers++
}

// overstretched reports whether an object or an ancestor is so far from its parent that its local position may be cut off.
func overstretched(id *identity.Identity) bool {
	return id.Parent() != nil && (id.LocalPosition().Len() >= identity.MaxCoordinate || overstretched(identity.Of(id.Parent())))
}

// rejoins reports whether an object or an ancestor has found a parent that went ahead, and so has moved with that.
func (j *journey) rejoins(id *identity.Identity) bool {
	if id.Parent() == nil {
		return false
	}
	parent := identity.Of(id.Parent())
	return !slices.ContainsFunc(j.frozen, func(t *thing) bool { return t.id == parent.NetID() }) || j.rejoins(parent)
}

func carries(ancestor, o identity.Object) bool {
	return o != nil && (o == ancestor || carries(ancestor, identity.Of(o).Parent()))
}

// receivedAbroad checks that the target goes on with a client's calls where the source left off.
func (p *peer) receivedAbroad(serial int32) {
	for len(p.inputs) > 0 && p.inputs[0].target != nil {
		p.inputs = p.inputs[1:] // the target handles no commands
	}
	p.check(len(p.inputs) > 0 && p.inputs[0].serial == serial, "the target gets input %d of %v, which has sent %v", serial, p, p.inputs)
	p.inputs = p.inputs[1:]
}

// checkSettled compares a client with the target that it has switched to.
func (p *peer) checkSettled() {
	c := p.journey.conn
	p.check(c.Err() == nil && len(p.inputs) == 0, "the target has ended %v with %v, or lacks %v", p, c.Err(), p.inputs)
	for o := range c.Owned() {
		held, ok := p.client.Spawned(identity.Of(o).NetID())
		if !c.Sees(o) {
			continue
		}
		p.check(ok && p.client.Owns(held), "%v does not own object %d on the target", p, identity.Of(o).NetID())
		got := held.(object).fields()
		for i, f := range o.(object).fields() {
			sameList(p.game, f.read(), got[i].read(), "field %d of object %d of %v, against the target", i, identity.Of(o).NetID(), p)
		}
	}
	for o := range netclient.Objects[object](p.client) {
		_, exists := p.other.Spawned(identity.Of(o).NetID())
		p.check(exists || p.timeline != nil, "%v keeps object %d of the source", p, identity.Of(o).NetID())
	}
}
