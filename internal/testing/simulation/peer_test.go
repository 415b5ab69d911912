package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A peer is one connection: a real client, and the model of both its ends.
type peer struct {
	*game
	seat
	outages
	pacing
	prediction
	travel
	timeline *timeline // nil without one
	number   int
	name     string
	dice     dice // for what the game decides about this peer outside any step
	// A hostable peer does nothing that a host could not do in the same way: its link does not
	// lag, and it writes to no copy.
	hostable, manualReady bool
	released              bool // it speaks the released profile
	slow                  map[*thing]slowness
	inexact               int // counts the copies that used their allowance
	client                *netclient.Client
	up, down              link
	pausedFor             int
	ticking               bool

	due        []*view // the frames that it has yet to be checked against
	applied    *view
	firstScene string
	heard      []event // since the last check, of the kinds that the model foresees
	transcript []event // all of them
	replicas   map[identity.Object]*replica

	inputs      []input
	asked       map[int32]bool
	sceneLoaded func()
	saidReady   bool
	readyAfter  uint64 // the frame that its last word of readiness speaks of
	left, ended bool
	leftAfter   uint64
}

func (p *peer) String() string { return p.name }
func (p *peer) isHost() bool   { return p.hostable && p.hosts }

// A replica is an object between its spawn and despawn callbacks on one client.
type replica struct {
	thing   *thing
	object  object
	fields  []field
	hooked  []contents // kept from the hooks alone
	written [slots]*write
}

func (g *game) connect(d dice) {
	p := &peer{
		game: g, number: len(g.peers), name: fmt.Sprint("peer ", len(g.peers)), dice: newDice(g.salt, d.Uint64()),
		hostable: len(g.peers) == 0 || d.oneIn(5), manualReady: d.oneIn(6),
		applied: &view{}, replicas: map[identity.Object]*replica{}, asked: map[int32]bool{},
	}
	p.latest, p.sightings.inside = p.applied, map[identity.Object]bool{}
	p.released, p.slow = !p.hostable && d.oneIn(4), map[*thing]slowness{}
	p.heldIn = map[uint64]bool{}
	g.log("%v connects, hostable %v, released %v, ready by hand %v", p, p.hostable, p.released, p.manualReady)
	config, current := netclient.Config{ManualReady: p.manualReady, RequestTimeout: 1000 * time.Hour}, !g.plain && !p.hostable && !p.released
	if current && d.oneIn(2) {
		config.Timeline, config.Interpolation.MinDelay = true, pick(d, 0, 0, 110*time.Millisecond, 310*time.Millisecond)
		p.timeline = &timeline{owed: map[topic][]owedEvent{}, spawned: map[identity.NetID]uint64{}}
		g.log("%v has a timeline, with a delay of at least %v", p, config.Interpolation.MinDelay)
	}
	var err error
	p.client, err = netclient.New(g.schema, config)
	if g.must(err); current && !d.oneIn(4) {
		g.log("%v predicts", p)
		p.startPredicting(d)
	}
	p.followConnection()
	p.followObjects()
	p.handleCalls()
	p.followTransfers()
	p.down.peer, g.peers = p, append(g.peers, p)
	p.down.advance(g.server.TickNumber())
	var dialer transport.Dialer = &p.up
	switch {
	case p.isHost():
		dialer, g.arrivingHosts = g.server.Host(), append(g.arrivingHosts, p)
	case g.resumes() && !p.hostable && !p.released:
		dialer = redialer{p}
	default:
		p.up.Conn, p.down.Conn = memory.Pipe()
		if g.server.AcceptConn(&p.down); p.released {
			p.up.Conn = fixture.Released(p.up.Conn)
		}
	}
	g.must(p.client.Connect(dialer))
}

func (p *peer) followConnection() {
	p.client.OnConnect(func() {
		if p.firstScene != "" {
			p.applied.events = []event{{what: "scene", detail: p.firstScene}}
		}
		p.saidReady = !p.manualReady
	})
	p.client.OnScene(func(scene string, ready func()) {
		frame := cmp.Or(p.sceneIn[p.client.TickNumber()], p.client.TickNumber())
		if p.heldIn[frame] {
			frame-- // its ready speaks of the scene, and not of the not-ready that followed
		}
		p.sceneLoaded = func() {
			p.saidReady, p.readyAfter = true, max(p.readyAfter, frame)
			ready()
		}
		if !p.manualReady {
			p.readyAfter = max(p.readyAfter, frame)
		}
		p.hear(event{what: "scene", detail: scene})
	})
	p.client.OnDisconnect(func(reason error) {
		p.check(!p.ended && (p.abroad || p.couldEndWith(reason)), "the client of %v ends twice, or for no reason of its own: %v", p, reason)
		p.ended = true
	})
}

func (p *peer) hasSaidReady() bool { return p.saidReady && p.readyAfter >= p.notReadyIn }

func (p *peer) followObjects() {
	netclient.OnSpawn(p.client, p.arrived)
	netclient.OnAuthority(p.client, func(o object, owned bool) {
		p.hearOf(o, "authority", owned)
	})
	netclient.OnLocalPlayer(p.client, func(o object, local bool) {
		p.hearOf(o, "local player", local)
	})
	netclient.OnDespawn(p.client, func(o object, why netclient.Departure) {
		if p.abroad {
			return
		}
		id := p.replicaOf(o).thing.id
		delete(p.replicas, o)
		p.hear(event{what: "despawn", id: id, detail: why})
	})
}

func (p *peer) hearOf(o object, what string, detail any) {
	if !p.abroad {
		p.hear(event{what: what, id: p.replicaOf(o).thing.id, detail: detail})
	}
}

func (p *peer) hear(e event) {
	if p.abroad {
		return
	}
	p.heard, p.transcript = append(p.heard, e), append(p.transcript, e)
	p.fire(inClientCallback)
}

func (p *peer) replicaOf(o object) *replica {
	r := p.replicas[o]
	if r == nil {
		p.check(false, "%v hears of object %d outside its spawn and despawn", p, identity.Of(o).NetID())
	}
	return r
}

// frame returns the view of the frame whose callbacks are running.
func (p *peer) frame() *view {
	i := slices.IndexFunc(p.due, func(v *view) bool { return v.tick == p.client.TickNumber() })
	p.check(i >= 0, "%v has a frame that is not due", p)
	return p.due[i]
}

func (p *peer) arrived(o object) {
	if p.abroad {
		return
	}
	var v *view
	id := identity.Of(o).NetID()
	if p.timeline != nil {
		v = p.spawnFrame(id)
	} else {
		v = p.frame()
	}
	if p.isHost() { // the server may have put its object to another use since the frame
		if i := slices.IndexFunc(v.sights, func(s sight) bool { return s.thing.is(o) && (s.leaves == 0 || !s.thing.copied) }); i >= 0 {
			id = v.sights[i].thing.id
		}
	}
	s, ok := v.find(id)
	p.check(ok && p.replicas[o] == nil, "%v gets object %d in frame %d, twice or without seeing it", p, id, v.tick)
	r := &replica{thing: s.thing, object: o, fields: o.fields()}
	p.replicas[o] = r
	for i := range r.fields {
		r.hooked = append(r.hooked, s.value(i))
		r.fields[i].hookClient(p.client, func(c change) { p.heardHook(r, i, c) })
	}
	if p.timeline != nil && s.parent != nil {
		s = s.adrift() // its parent may be at another tick
	}
	p.checkReplica(v, s, r)
	p.hear(event{what: "spawn", id: id, detail: p.client.Born(o)})
}

func (p *peer) heardHook(r *replica, i int, c change) {
	if p.abroad {
		return
	}
	f, e := &r.fields[i], event{"hook", r.thing.id, i, c}
	p.check(p.replicas[r.object] == r, "%v hears a hook of %v after its despawn", p, r.thing)
	var fits bool
	r.hooked[i], fits = f.replay(r.hooked[i], c)
	if p.foreseesHook(f) {
		p.hear(e)
		return
	}
	p.check(fits || f.scribble != nil, "%v hears %v of field %d of %v", p, c, i, r.thing)
	p.transcript = append(p.transcript, e)
}

// someReplica picks among the objects that the client has, or among those that it owns.
func (p *peer) someReplica(d dice, owned bool) *replica {
	var replicas []*replica
	for o := range netclient.Objects[object](p.client) {
		if r := p.replicas[o]; r != nil && (!owned || p.client.Owns(o)) {
			if _, current := p.client.Spawned(r.thing.id); current {
				replicas = append(replicas, r)
			}
		}
	}
	return pick(d, replicas...)
}

func (p *peer) leave(dice) {
	p.log("%v leaves", p)
	p.left, p.leftAfter = true, p.client.TickNumber()
	p.client.Close()
}

func (p *peer) sayReady(d dice) {
	if p.unsureOfFrame() {
		return
	}
	p.log("%v says that it is ready", p)
	if p.sceneLoaded != nil && d.oneIn(3) {
		p.sceneLoaded()
		return
	}
	p.saidReady, p.readyAfter = true, p.client.TickNumber()
	p.must(p.client.Ready())
}

// stall pauses the client's loop, or changes the lag of its link.
func (p *peer) stall(d dice) {
	if p.hostable || d.oneIn(3) {
		p.pausedFor = d.IntN(maxLag)
	} else {
		p.up.lag, p.down.lag = d.Uint64N(maxLag+1), d.Uint64N(maxLag+1)
	}
	p.log("%v pauses for %d ticks, and lags by %d up and %d down", p, p.pausedFor, p.up.lag, p.down.lag)
}
