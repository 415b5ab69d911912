package simulation

import (
	"slices"
	"strings"
)

// A trigger is a kind of callback that a step can wait for, to be taken inside it.
type trigger string

const (
	onConnect        trigger = "in OnConnect"
	onJoin           trigger = "in OnJoin"
	onReady          trigger = "in OnReady"
	onDisconnect     trigger = "in OnDisconnect"
	onInterrupt      trigger = "in OnInterrupt"
	onResume         trigger = "in OnResume"
	onSpawn          trigger = "in OnSpawn"
	onDespawn        trigger = "in OnDespawn"
	onOwnerChange    trigger = "in OnOwnerChange"
	onEnter          trigger = "in an enter callback"
	onLeave          trigger = "in a leave callback"
	onHook           trigger = "in a server's hook"
	inHandler        trigger = "in a handler"
	inValidator      trigger = "in a validator"
	inLoop           trigger = "in a loop"
	inClientCallback trigger = "in a client's callback"
)

var triggers = []trigger{
	onConnect, onJoin, onReady, onDisconnect, onSpawn, onDespawn, onOwnerChange, onEnter, onLeave, onHook,
	inHandler, inValidator, inLoop, inClientCallback, onInterrupt, onResume,
}

// fire takes a few of the steps that are waiting for a callback.
func (g *game) fire(on trigger) {
	for more := true; more && len(g.armed[on]) > 0; {
		d := g.armed[on][0]
		g.armed[on], more = g.armed[on][1:], d.oneIn(2)
		g.step(d, string(on))
	}
}

// fireAbout is fire for a callback about t, which makes t the likely target.
func (g *game) fireAbout(t *thing, on trigger) {
	if len(g.armed[on]) > 0 {
		g.focus = t
		g.fire(on)
	}
}

// An action does nothing, and logs nothing, if the game offers nothing to do it to.
type action func(*game, dice)

func toThing(act func(*game, dice, *thing)) action {
	return func(g *game, d dice) {
		if t := g.someThing(d); t != nil {
			act(g, d, t)
		}
	}
}

// toOriginal is toThing for a change. That of a ghost is made by the neighbour.
func toOriginal(act func(*game, dice, *thing)) action {
	return func(g *game, d dice) {
		t := g.someThing(d)
		if len(g.natives) > 0 && d.oneIn(6) {
			t = pick(d, g.natives...)
		} else if t != nil && t.isGhost() {
			t = t.native
		}
		if t != nil && !t.gone() {
			act(g, d, t)
		}
	}
}

func toSeat(act func(*game, dice, *peer)) action {
	return func(g *game, d dice) {
		if p := g.somePeer(d); p != nil {
			act(g, d, p)
		}
	}
}

func toBoth(act func(*game, dice, *thing, *peer)) action {
	return toThing(func(g *game, d dice, t *thing) {
		if p := g.somePeer(d); p != nil {
			act(g, d, t, p)
		}
	})
}

func byClient(act func(*peer, dice)) action {
	return func(g *game, d dice) {
		if p := pick(d, filter(g.peers, func(p *peer) bool { return p.client.IsConnected() && !p.abroad })...); p != nil {
			act(p, d)
		}
	}
}

// actions has each action as many times as its weight. It is set in init because actions take steps.
var actions []action

func init() {
	for _, a := range []struct {
		weight int
		action action
	}{
		{14, (*game).spawn}, {10, toOriginal((*game).despawn)}, {1, (*game).stampede},
		{24, toOriginal((*game).move)}, {8, toOriginal((*game).setPace)}, {6, toOriginal((*game).rotate)}, {3, toOriginal((*game).setRate)},
		{28, toOriginal((*game).writeFields)}, {28, toOriginal((*game).configure)}, {2, (*game).swingDoor}, {1, toOriginal((*game).flood)},
		{10, toBoth((*game).changeOwner)}, {5, toBoth((*game).togglePin)}, {5, toBoth((*game).toggleViewpoint)},
		{7, toSeat((*game).changePlayer)}, {6, toSeat((*game).changeReadiness)},
		{4, (*game).join}, {1, toSeat((*game).kick)}, {1, byClient((*peer).leave)},
		{14, toBoth((*game).call)}, {2, (*game).answerLate}, {8, toThing((*game).query)}, {2, toThing((*game).watch)},
		{10, byClient((*peer).send)}, {20, byClient((*peer).write)}, {5, byClient((*peer).sayReady)}, {4, byClient((*peer).stall)},
		{8, (*game).breakLine}, {2, (*game).letTimePass}, {1, toSeat((*game).takeOver)}, {2, byClient((*peer).gossip)},
		{2, toSeat((*game).setBudget)}, {14, toOriginal((*game).attach)}, {4, toThing((*game).reload)},
	} {
		actions = append(actions, slices.Repeat([]action{a.action}, a.weight)...)
	}
}

func (g *game) step(d dice, where string) {
	if g.depth > 0 || where != "in the update" {
		g.log("%s:", where)
		g.depth++
		defer func() { g.depth-- }()
	}
	g.placeGhosts()
	g.noteAbsences()
	if g.crowd && g.depth == 0 && d.oneIn(10) {
		g.stampede(d)
	}
	logged := g.logged
	act := pick(d, actions...)
	if !g.plain && g.neighbour == nil && d.oneIn(100) {
		act = toSeat((*game).transfer)
	}
	if act(g, d); g.logged > logged {
		g.count.operations++
	}
	g.noteAbsences()
}

func (g *game) noteAbsences() {
	for _, p := range g.peers {
		if !p.inWorld() {
			p.absentIn = g.server.TickNumber()
		}
	}
}

func (g *game) log(format string, args ...any) {
	g.logged++
	g.t.Logf(strings.Repeat("  ", g.depth+1)+format, args...)
}

// someThing favours the last step's target and the viewpoints: most races need the same object twice.
func (g *game) someThing(d dice) *thing {
	t := pick(d, g.things...)
	switch p, how := g.somePeer(d), d.IntN(6); {
	case how < 2 && g.focus != nil && !g.focus.gone():
		t = g.focus
	case how == 2 && p != nil && len(p.eyes()) > 0:
		t = pick(d, p.eyes()...)
	}
	g.focus = t
	return t
}

func (g *game) somePeer(d dice) *peer { return pick(d, filter(g.peers, (*peer).open)...) }
