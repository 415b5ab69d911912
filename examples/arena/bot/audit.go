package bot

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

const (
	ticksKept = 256
	// What a copy may be off by: the default quantum on each axis, and half a degree.
	positionError = 0.01 + 1e-9
	yawError      = math.Pi / 360
)

// An Audit compares clients' copies with what the server had in the same tick. A game needs
// none; it is here to show that replication works. Its zero value is ready, for any goroutine.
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
	seenBy [game.Red + 1]bool
}

type state struct {
	position identity.Vec3
	yaw      float64
	fields
}

// fields holds the synced fields of every type, which a copy must match exactly.
type fields struct {
	Kind, Name                    string
	Team                          identity.Team
	Health, Rapid, Respawn, Score int
	Heals                         bool
	Carrier                       identity.Ref[*game.Player]
}

func stateOf(o identity.Object) state {
	var f fields
	switch o := o.(type) {
	case *game.Player:
		f = fields{Kind: "player", Name: o.Name.Get(), Health: o.Health.Get(), Rapid: o.Rapid.Get(), Respawn: o.Respawn.Get()}
	case *game.Shot:
		f = fields{Kind: "shot"}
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
	var lookouts []*identity.Identity
	for o := range netserver.Objects[identity.Object](srv) {
		if id := identity.Of(o); id.IsLookout() {
			lookouts = append(lookouts, id)
		}
	}
	objects := map[identity.NetID]truth{}
	for o := range netserver.Objects[identity.Object](srv) {
		id, t := identity.Of(o), truth{state: stateOf(o)}
		switch id.Visibility() {
		case identity.ForceShown:
			t.seenBy[game.Blue], t.seenBy[game.Red] = true, true
		case identity.DefaultVisibility:
			t.seenBy[t.Team] = true
			for _, eye := range lookouts {
				seen := &t.seenBy[eye.Team()]
				*seen = *seen || t.position.Within(eye.Position(), game.Sight) && game.Clear(eye.Position(), t.position)
			}
		}
		objects[id.NetID()] = t
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ticks[srv.TickNumber()%ticksKept] = record{srv.TickNumber(), objects}
}

// Check compares the copy of a client that has a player with the record of its latest tick,
// unless the client has fallen so far behind that the record is gone.
func (a *Audit) Check(cl *netclient.Client) {
	a.mu.Lock()
	then := a.ticks[cl.TickNumber()%ticksKept]
	a.mu.Unlock()
	if then.tick != cl.TickNumber() {
		return
	}
	me := cl.LocalPlayer().(*game.Player)
	compared, err := compare(cl, me, then.objects)

	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Copies++
	a.report.Objects += compared
	if err != nil {
		a.report.Wrong++
		a.report.First = cmp.Or(a.report.First, fmt.Errorf("%q, at tick %d, %w", me.Name.Get(), then.tick, err))
	}
}

// Report returns the findings.
func (a *Audit) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.report
}

func compare(cl *netclient.Client, me *game.Player, objects map[identity.NetID]truth) (compared int, err error) {
	for o := range netclient.Objects[identity.Object](cl) {
		id, got := identity.Of(o).NetID(), stateOf(o)
		want := objects[id]
		if id != me.NetID() {
			if !want.seenBy[me.Team()] {
				return compared, fmt.Errorf("has %s %d, which it should not see", got.Kind, id)
			}
			want.Rapid, want.Respawn = 0, 0 // the owner's alone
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
		if _, has := cl.Spawned(id); !has && want.seenBy[me.Team()] {
			return compared, fmt.Errorf("lacks %s %d", want.Kind, id)
		}
	}
	return compared, nil
}
