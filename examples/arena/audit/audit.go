// Package audit compares the bots' copies of the world with the server's. A game needs none of
// this: it is here to show that replication and prediction work.
package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

const (
	ticksKept = 256
	// Comparing a copy costs more than receiving it. So from clientsAudited on, only some runs of
	// ticks are recorded. A run is as long as a bot's frame, so that each bot has a tick in it.
	clientsAudited = 32
	runTicks       = 3
	// What a copy may be off by: the default quantum on each axis, and half a degree.
	positionError = 0.01 + 1e-9
	yawError      = math.Pi / 360
)

// An Audit compares clients' copies with what the server had in the same tick. Its zero value is
// ready, for any goroutine.
type Audit struct {
	mu     sync.Mutex
	ticks  [ticksKept]record
	report Report
}

// A Report is what an Audit has found so far.
type Report struct {
	Copies, Objects int   // how many were compared
	Wrong           int   // copies
	First           error // what was wrong with the first of those
}

type record struct {
	tick    uint64
	objects map[identity.NetID]truth
}

// A truth is one of the server's objects, and which teams ought to see it.
type truth struct {
	state
	seenBy   [game.Red + 1]bool
	headless bool
	squad    int
}

// shownTo reports whether the owner of another object, the player viewer, ought to have t.
func (t *truth) shownTo(viewer *truth) bool {
	spared := viewer.headless && (t.Kind == "shot" || t.Kind == "player" && (t.Team == viewer.Team || t.squad != viewer.squad))
	return t.seenBy[viewer.Team] && !spared
}

type state struct {
	position identity.Vec3
	yaw      float64
	fields
}

// fields holds the synced fields of every type, which a copy must match exactly.
type fields struct {
	Kind, Name             string
	Team                   identity.Team
	Health, Respawn, Score int
	Heals                  bool
	Carrier, Shooter       identity.Ref[*game.Player]
	predicted
}

type predicted struct {
	Speed         float64
	Reload, Shots int32
	Rapid         int
}

func stateOf(o identity.Object) state {
	var f fields
	switch o := o.(type) {
	case *game.Player:
		f = fields{Kind: "player", Name: o.Name.Get(), Health: o.Health.Get(), Respawn: o.Respawn.Get()}
		f.predicted = predicted{o.Speed.Get(), o.Reload.Get(), o.Shots.Get(), o.Rapid.Get()}
	case *game.Shot:
		f = fields{Kind: "shot", Shooter: o.Shooter.Get()}
	case *game.Pickup:
		f = fields{Kind: "pickup", Heals: o.Heals.Get()}
	case *game.Crown:
		f = fields{Kind: "crown", Carrier: o.Carrier.Get()}
	case *game.Base:
		f = fields{Kind: "base", Score: o.Score.Get()}
	}
	id := identity.Of(o)
	f.Team = id.Team()
	return state{id.Position(), id.Yaw(), f}
}

// Record notes the server's world. Call it last in each tick's update. It works out the fog
// by brute force, without asking the server who sees what.
func (a *Audit) Record(srv *netserver.Server) {
	if srv.TickNumber()/runTicks%uint64(1+srv.Stats().Connections/clientsAudited) != 0 {
		return
	}
	var lookouts [game.Red + 1][]identity.Vec3
	for o := range netserver.Objects[identity.Object](srv) {
		if id := identity.Of(o); id.IsLookout() {
			lookouts[id.Team()] = append(lookouts[id.Team()], id.Position())
		}
	}
	objects := map[identity.NetID]truth{}
	for o := range netserver.Objects[identity.Object](srv) {
		id, t := identity.Of(o), truth{state: stateOf(o)}
		if p, ok := o.(*game.Player); ok {
			t.headless, t.squad = p.Headless, p.Squad
		}
		switch id.Visibility() {
		case identity.ForceShown:
			t.seenBy[game.Blue], t.seenBy[game.Red] = true, true
		case identity.DefaultVisibility:
			t.seenBy[t.Team] = true
			for team, places := range lookouts {
				t.seenBy[team] = t.seenBy[team] || slices.ContainsFunc(places, func(from identity.Vec3) bool {
					return t.position.Within(from, game.Sight) && game.Clear(from, t.position)
				})
			}
		}
		objects[id.NetID()] = t
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ticks[srv.TickNumber()%ticksKept] = record{srv.TickNumber(), objects}
}

// Watch makes each of a client's mispredictions count as a wrong copy. Both sides run the same
// step on the same machine, so there should be none.
func (a *Audit) Watch(cl *netclient.Client) {
	netclient.OnCorrection(cl, func(p *game.Player, c netclient.Correction) {
		if c.Cause == netclient.Mispredicted {
			a.note(1, fmt.Errorf("%q, at tick %d, mispredicted itself by %g", p.Name.Get(), cl.TickNumber(), c.Distance))
		}
	})
}

// Check compares the copy of a client that predicts its player with the record of its latest tick,
// unless that tick was left out, or the client has fallen so far behind that the record is gone.
func (a *Audit) Check(cl *netclient.Client) {
	a.mu.Lock()
	then := a.ticks[cl.TickNumber()%ticksKept]
	a.mu.Unlock()
	me, playing := cl.LocalPlayer().(*game.Player)
	if !playing || then.tick != cl.TickNumber() {
		return
	}
	compared, err := compare(cl, me, then.objects)
	if err != nil {
		err = fmt.Errorf("%q, at tick %d, %w", me.Name.Get(), then.tick, err)
	}
	a.note(compared, err)
}

func (a *Audit) note(objects int, wrong error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Copies++
	a.report.Objects += objects
	if wrong != nil {
		a.report.Wrong++
		a.report.First = cmp.Or(a.report.First, wrong)
	}
}

// Report returns the findings.
func (a *Audit) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.report
}

func compare(cl *netclient.Client, me *game.Player, objects map[identity.NetID]truth) (compared int, err error) {
	viewer := objects[me.NetID()]
	for o := range netclient.Objects[identity.Object](cl) {
		id, got := identity.Of(o).NetID(), stateOf(o)
		want := objects[id]
		switch {
		case id == me.NetID(): // what it predicts is ahead of the server, and is for Watch to check
			want.position, want.yaw, want.predicted = got.position, got.yaw, got.predicted
		case !want.shownTo(&viewer):
			return compared, fmt.Errorf("has %s %d, which it should not see", got.Kind, id)
		default:
			want.Respawn, want.predicted = 0, predicted{} // the owner's alone
		}
		off := got.position.Sub(want.position)
		switch compared++; {
		case got.fields != want.fields:
			return compared, fmt.Errorf("has %#v for %#v", got.fields, want.fields)
		case max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)) > positionError:
			return compared, fmt.Errorf("has %s %d at %v, not at %v", got.Kind, id, got.position, want.position)
		case math.Abs(math.Remainder(got.yaw-want.yaw, 2*math.Pi)) > yawError:
			return compared, fmt.Errorf("has %s %d facing %v, not %v", got.Kind, id, got.yaw, want.yaw)
		}
	}
	for id, want := range objects {
		if _, has := cl.Spawned(id); !has && want.shownTo(&viewer) {
			return compared, fmt.Errorf("lacks %s %d", want.Kind, id)
		}
	}
	return compared, nil
}
