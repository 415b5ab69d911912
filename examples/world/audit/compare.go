package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/identity"
)

const (
	// A client's position is within a quantum, 0.01, of its zone's. A ghost's is within another of the
	// truth, and a crate's adds its own to its carrier's.
	tolerance = 0.04
	// maxFaults bounds the descriptions, not the counts.
	maxFaults = 20
)

// A Baseline is all that a world has, and must go on having.
type Baseline struct {
	Objects map[identity.NetID]game.Record
	Gold    int
}

// BaselineOf takes a census to be right.
func BaselineOf(zones []fleet.Zone) Baseline {
	b := Baseline{Objects: map[identity.NetID]game.Record{}}
	for _, z := range zones {
		for _, r := range z.Objects {
			b.Objects[r.ID], b.Gold = r, b.Gold+int(r.Gold)
		}
	}
	return b
}

// Findings are how a world at rest differs from what it should be.
type Findings struct {
	Objects, Gold int // that the zones have now
	// Lost counts the netIds that no zone runs, and the coins that the sum of all gold lacks.
	Lost int
	// Duplicated counts each further copy of a netId, each netId that is new, and each coin too many.
	Duplicated int
	// Diverged counts the bots that are not playing, or do not hold just what their traders see.
	Diverged int
	Faults   []string // describes the first few
}

// Err returns nil if nothing is wrong.
func (f *Findings) Err() error {
	if len(f.Faults) == 0 {
		return nil
	}
	return fmt.Errorf("%d lost, %d duplicated and %d diverged; first, %s", f.Lost, f.Duplicated, f.Diverged, f.Faults[0])
}

func (f *Findings) add(counter *int, count int, format string, args ...any) {
	if *counter += count; count > 0 && len(f.Faults) < maxFaults {
		f.Faults = append(f.Faults, fmt.Sprintf(format, args...))
	}
}

// Compare checks a census against the baseline, and the bots' views against that census.
func (b Baseline) Compare(zones []fleet.Zone, views []bot.View) (f Findings) {
	world, zoneOf := map[identity.NetID]game.Record{}, map[identity.NetID]string{}
	for _, z := range zones {
		for _, r := range z.Objects {
			if other, twice := zoneOf[r.ID]; twice {
				f.add(&f.Duplicated, 1, "%s %d is in the zones %s and %s", r.Kind, r.ID, other, z.Name)
			} else if _, known := b.Objects[r.ID]; !known {
				f.add(&f.Duplicated, 1, "%s %d in the zone %s is new", r.Kind, r.ID, z.Name)
			}
			world[r.ID], zoneOf[r.ID], f.Objects, f.Gold = r, z.Name, f.Objects+1, f.Gold+int(r.Gold)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.Objects)) {
		if _, found := world[id]; !found {
			f.add(&f.Lost, 1, "%s %d is in no zone", b.Objects[id].Kind, id)
		}
	}
	f.add(&f.Lost, max(0, b.Gold-f.Gold), "the gold has gone down from %d to %d", b.Gold, f.Gold)
	f.add(&f.Duplicated, max(0, f.Gold-b.Gold), "the gold has gone up from %d to %d", b.Gold, f.Gold)
	all := slices.SortedFunc(maps.Values(world), game.ByID)
	for _, v := range views {
		if err := checkView(v, world, all); err != nil {
			f.add(&f.Diverged, 1, "%s %v", v.Name, err)
		}
	}
	return f
}

// checkView works out what a bot should hold by brute force, from the objects that zones run. It
// uses no ghost, so it checks those too.
func checkView(v bot.View, world map[identity.NetID]game.Record, all []game.Record) error {
	me, found := world[v.Trader]
	switch {
	case v.Trader == 0:
		return fmt.Errorf("is not playing: %w", cmp.Or(v.Err, errors.New("it is still logging in")))
	case !found || me.Name != v.Name:
		return fmt.Errorf("plays trader %d, which no zone runs under its name", v.Trader)
	}
	for _, held := range v.Objects {
		want, found := world[held.ID]
		if !found || game.Distance(me.Position(), want.Position()) > game.Sight+tolerance {
			return fmt.Errorf("holds %s %d, which is not in its sight", held.Kind, held.ID)
		}
		if want.Kind == game.KindTrader && want.ID != me.ID {
			want.Gold = 0 // only its owner may know
		}
		if !holds(v, want.Parent) { // at the very edge of its sight
			want.Parent = 0
		}
		if math.Abs(held.X-want.X) <= tolerance && math.Abs(held.Z-want.Z) <= tolerance {
			want.X, want.Z = held.X, held.Z
		}
		if held != want {
			return fmt.Errorf("holds %+v, which should be %+v", held, want)
		}
	}
	for _, r := range all {
		if distance := game.Distance(me.Position(), r.Position()); distance < game.Sight-tolerance && !holds(v, r.ID) {
			return fmt.Errorf("lacks %s %d, which is %.2f away", r.Kind, r.ID, distance)
		}
	}
	return nil
}

func holds(v bot.View, id identity.NetID) bool {
	_, found := slices.BinarySearchFunc(v.Objects, game.Record{ID: id}, game.ByID)
	return found
}
