package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// The model follows a transfer on its source to the end: the freeze, and the commit or the thaw. It
// follows the client until that dials the target. From then on the client is abroad, and is only
// compared with the target. Package transfers checks what such a client hears.

const transferTimeout = time.Second

var (
	errCarrier  = errors.New("the carrier is down")
	errStaysPut = errors.New("it stays put")
)

// A journey is one transfer.
type journey struct {
	dice   dice
	frozen []*thing
	// What the connection had at the freeze.
	viewpoints []*thing
	player     *thing
	scene      string

	thawed, done bool
	conn         *netserver.Conn // on the target
	switchedFor  int             // ticks since the client's OnTransfer, from 1
}

// travel is the model of a peer's transfers.
type travel struct {
	journey *journey // the latest
	abroad  bool
}

func (p *peer) travelling() bool {
	return p.journey != nil && !p.journey.done || p.abroad && !p.ended
}

// transfer leaves out the peers that could be hosts, which would be refused only as hosts. It also
// leaves out one in the middle of its thaw, whose last transfer is over but has yet to say so.
func (g *game) transfer(d dice, p *peer) {
	if p.hostable || p.journey != nil && p.journey.thawed && !p.journey.done {
		return
	}
	j := &journey{dice: newDice(g.salt, d.Uint64())}
	lossy, failsFrozen := d.oneIn(4), d.oneIn(2)
	g.log("transfer %v; the carrier loses messages: %v, and fails after the freeze: %v", p, lossy, failsFrozen)
	send := func(message []byte, reply func([]byte)) error {
		switch {
		case lossy && j.dice.oneIn(2):
			return nil
		case failsFrozen && len(j.frozen) > 0:
			return errCarrier
		}
		return g.target().ReceiveTransfer(message, reply)
	}
	err := g.server.Transfer(p.conn, netserver.Destination{Address: "target", Send: send}, func(err error) { p.transferred(j, err) })
	switch {
	case p.released:
		g.refused(err, netserver.ErrCannotFollow)
	case p.journey != nil && !p.journey.done:
		g.refused(err, netserver.ErrTransferring)
	default:
		g.must(err)
		p.journey = j
	}
}

func (p *peer) followTransfers() {
	p.client.HandleTransfer(func(string) ([]transport.Dialer, error) {
		j := p.journey
		if j.done || j.dice.oneIn(4) {
			return nil, errStaysPut
		}
		p.t.Logf("  %v goes abroad", p)
		p.abroad = true
		return []transport.Dialer{p.targetDialer()}, nil
	})
	p.client.OnTransfer(func() {
		p.check(p.journey.conn != nil && p.journey.switchedFor == 0, "%v switches twice, or to a server that does not have it", p)
		p.journey.switchedFor = 1
	})
}

// freeze is the source's ExportSession, which runs just before it despawns the objects.
func (g *game) freeze(c *netserver.Conn) ([]byte, error) {
	g.catchUp()
	p := g.peerOf[c]
	j := p.journey
	g.check(p.abroad && !j.done && p.open(), "%v is frozen out of turn", p)
	j.frozen, j.player, j.scene = filter(g.things, func(t *thing) bool { return t.owner == p }), p.player, p.scene
	j.viewpoints = filter(p.viewpoints, func(t *thing) bool { return t.owner == p })
	for i := 0; i < len(j.frozen); i++ {
		j.frozen = append(j.frozen, filter(g.things, func(t *thing) bool { return t.parent == j.frozen[i] && t.owner == nil })...)
	}
	g.t.Logf("  %v is frozen with %v", p, j.frozen)
	for _, t := range j.frozen {
		t.frozenWith = p
		g.noteDespawn(t, netclient.Unspawned)
	}
	for _, w := range g.watchers {
		w.stopped = w.stopped || w.eye.gone()
	}
	return []byte(p.name), nil
}

// thaw precedes the first callback of the objects that come back. The model takes their families from the server.
func (g *game) thaw(p *peer) {
	g.catchUp()
	j := p.journey
	g.t.Logf("  %v thaws", p)
	g.check(!j.done && p.endedIn == 0, "%v thaws after its transfer or its connection has ended", p)
	for _, t := range j.frozen {
		t.frozenWith, t.departure, t.started, t.stopped, t.hooked, t.bornIn = nil, 0, false, false, nil, g.server.TickNumber()
		clear(t.pins)
	}
	g.things = slices.Concat(g.things, j.frozen)
	slices.SortFunc(g.things, func(a, b *thing) int { return int(a.id) - int(b.id) })
	for _, eye := range j.viewpoints {
		p.viewpoints = append(except(p.viewpoints, eye), eye)
	}
	for _, t := range g.things {
		if id := identity.Of(t.object); t.parent == nil && id.Parent() != nil {
			t.parent = g.thingOf[id.Parent()]
			g.check(slices.Contains(j.frozen, t) || slices.Contains(j.frozen, t.parent), "%v gets a parent in the thaw of %v", t, p)
		}
	}
	if p.player == nil && j.player != nil {
		p.player = j.player
		if p.scene != j.scene {
			g.noteSceneOf(p.player, p.scene)
		}
	}
	for _, t := range g.things {
		if id := identity.Of(t.object); t.rode {
			t.position, t.rotation = id.Position(), id.Rotation()
		}
	}
	j.frozen, j.thawed = nil, true
	g.count.thaws++
}

func (p *peer) transferred(j *journey, err error) {
	p.catchUp()
	p.t.Logf("  the transfer of %v ends: %v", p, err)
	p.check(!j.done, "the transfer of %v ends twice", p)
	p.check(!errors.Is(err, netserver.ErrUnconfirmed), "the transfer of %v is unconfirmed", p)
	same(p.game, err == nil, j.conn != nil, "whether the target has %v", p)
	p.check(err == nil || len(j.frozen) == 0, "%v is left frozen", p)
	p.abroad = p.abroad || !p.open() && p.absence != nil // it may get a last frame, which the model lacks
	if j.done = true; err != nil && p.abroad && p.open() {
		p.kick(j.dice, p) // the model has lost track of its client
	}
}

// tickAbroad is tick for a client that has dialled the target.
func (p *peer) tickAbroad() {
	j := p.journey
	switch {
	case p.ended:
	case j.done && j.conn == nil:
		p.client.Close()
	case j.switchedFor > settleTicks:
		p.checkSettled()
		p.client.Close()
	case j.switchedFor > 0:
		j.switchedFor++
	case j.dice.oneIn(2):
		p.sendNote()
	}
}

// awaitTransfers plays until each transfer has ended, on a network that is mended.
func (g *game) awaitTransfers() {
	for ticks := 0; slices.ContainsFunc(g.peers, (*peer).travelling); ticks++ {
		g.check(ticks < 60*tickRate, "the transfers of %v never end", filter(g.peers, (*peer).travelling))
		g.playTick(nil)
	}
}
