package simulation

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// The model is changed just before the server is, so that it is right inside callbacks too.

// A state is what can travel of an object. A copy of one stays as it was.
type state struct {
	position identity.Vec3
	rotation identity.Quat
	scene    string
	team     identity.Team
	parent   *thing
	values   []contents
	// correctedIn is, by slot, the tick of the last frame that sets the owner's copy back.
	correctedIn [slots]uint64
	// An object may outstay an absence by one frame. Then it leaves, and some slots may be unknown.
	leaves  netclient.Departure
	unknown [slots]bool
	// In one peer's view:
	allowed allowance
	slow    bool // it may come at a slow rate
}

// A slot is the index of an owner-written field, or else the transform.
const (
	transformSlot = signalField + 1
	slots         = transformSlot + 1
)

// A thing is the model of one spawn of an object.
type thing struct {
	state
	pace
	ghostLink
	object    object
	fields    []field
	id        identity.NetID
	bornIn    uint64
	departure netclient.Departure // 0 while it is spawned
	copied    bool                // a host gets it late, once its object is in use again, and so gets a copy

	owner                   *peer // the last one, once it is gone
	pins                    map[*peer]bool
	seenIn                  map[*peer]uint64 // the last tick
	visibility              identity.Visibility
	viewRange, visibleRange float64
	lookout, outlivesOwner  bool
	stealth                 int
	corrections             [slots]int
	movedIn                 uint64 // by its owner
	// Its owner may mispredict it once it has had a parent, or a hook has taken a step inside its own.
	rode, meddled bool
	frozenWith    *peer

	// What the server's callbacks have said.
	started, stopped bool
	toldOwner        *peer
	hooked           []contents
	inHook           bool
}

func (t *thing) String() string { return fmt.Sprintf("%T %d", t.object, t.id)[len("*simulation."):] }
func (t *thing) gone() bool     { return t.departure != 0 }
func (t *thing) room() uint8    { return t.values[roomField][0].value.(uint8) }

func (t *thing) setValue(i int, value contents) {
	t.values = slices.Clone(t.values)
	t.values[i] = value
}

// A seat is the model of the server's side of a connection.
type seat struct {
	conn       *netserver.Conn // nil until admitted
	player     *thing
	viewpoints []*thing
	ready      bool
	readyOwed  int // calls of OnReady still to come
	joined     bool
	scene      string
	kicked     bool
	takenOver  bool
	// It is loading from a change of scene until it is ready, and held if set not ready meanwhile.
	loading, held bool
	heldIn        map[uint64]bool // the ticks whose change of scene a not-ready followed
	// The ticks in which it was last set not ready, last sent to a scene, last out of the
	// world, and disconnected.
	notReadyIn, sceneChangedIn, absentIn, endedIn uint64

	latest    *view
	sightings sightings
}

func (s *seat) open() bool { return s.conn != nil && s.conn.Err() == nil }

func (s *seat) eyes() []*thing {
	if s.player == nil || slices.Contains(s.viewpoints, s.player) {
		return s.viewpoints
	}
	return append([]*thing{s.player}, s.viewpoints...)
}

func (s *seat) inWorld() bool { return s.ready && (s.player != nil || len(s.viewpoints) > 0) }

// sees is the visibility table.
func (g *game) sees(p *peer, eyes []*thing, t *thing) bool {
	switch {
	case !p.inWorld():
		return false
	case t.owner == p:
		return true
	case t.visibility == identity.ForceHidden:
		return false
	case t.visibility == identity.ForceShown || t.pins[p]:
		return true
	case t.shutsOut(p.player):
		return false
	}
	return slices.ContainsFunc(eyes, func(eye *thing) bool { return g.rule(eye, t) })
}

// shutsOut reports whether t's visibility leaves the manager no say about those on the team of
// member, which may be nil.
func (t *thing) shutsOut(member *thing) bool {
	if t.visibility == identity.TeamOnly {
		return member == nil || t.team == identity.NoTeam || t.team != member.team
	}
	return t.visibility == identity.ForceHidden || t.visibility == identity.PinnedOnly
}

// seenBy is the table for an eye with no connection.
func (g *game) seenBy(eye *thing) []*thing {
	return filter(g.things, func(t *thing) bool {
		return t.visibility == identity.ForceShown || !t.shutsOut(eye) && g.rule(eye, t)
	})
}

func (p *peer) access(t *thing) audience {
	switch {
	case t.owner == p:
		return ownerOnly | teamOnly
	case p.player != nil && t.team != identity.NoTeam && t.team == p.player.team:
		return teamOnly
	}
	return everyone
}

func (g *game) noteSpawn(t *thing) {
	g.lastID++
	t.id, t.bornIn = g.lastID, g.server.TickNumber()
	g.history, g.focus = append(g.history, t), t
	g.addThing(t)
}

// addThing makes a new slice if it has to, so that a loop over the things may go on.
func (g *game) addThing(t *thing) {
	g.thingOf[t.object] = t
	if at := slices.IndexFunc(g.things, func(other *thing) bool { return other.id > t.id }); at >= 0 {
		g.things = slices.Concat(g.things[:at], []*thing{t}, g.things[at:])
	} else {
		g.things = append(g.things, t)
	}
}

func (g *game) noteDespawn(t *thing, why netclient.Departure) {
	g.leaveFamily(t)
	t.departure, g.things, g.natives = why, except(g.things, t), except(g.natives, t)
	for _, p := range g.peers {
		if p.viewpoints = except(p.viewpoints, t); p.player == t {
			p.player = nil
		}
	}
}

func (g *game) noteOwner(t *thing, p *peer) {
	if t.owner != p {
		t.owner = p
		g.noteCorrections(t)
	}
}

func (g *game) noteCorrections(t *thing) {
	for slot := range slots {
		g.noteCorrection(t, slot)
	}
}

func (g *game) noteCorrection(t *thing, slot int) {
	t.correctedIn[slot] = g.server.TickNumber()
	t.corrections[slot]++
}

func (s *seat) noteReady() {
	if !s.ready {
		s.ready, s.loading, s.held = true, false, false
		s.readyOwed++
	}
}

func (g *game) noteNotReady(p *peer) {
	p.ready, p.readyOwed, p.notReadyIn = false, 0, g.server.TickNumber()
	p.held, p.heldIn[p.notReadyIn] = p.loading, true
}

func (g *game) noteScene(p *peer, scene string) {
	g.noteNotReady(p)
	p.loading, p.held, p.heldIn[p.notReadyIn] = true, false, false
	if p.scene, p.sceneChangedIn = scene, p.notReadyIn; p.player != nil {
		g.noteSceneOf(p.player, scene)
	}
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

// except returns a new slice if it has to, so that a loop over list may go on.
func except[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}
