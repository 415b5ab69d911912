package interesttest_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/interest/interesttest"
	"github.com/kagami/kagami/message"
)

type (
	manager = interest.Manager
	id      = *identity.Identity
)

type guest struct {
	identity.Identity
	Party identity.Var[int64]
	room  int64 // not synced
}

func partyOf(o id) interest.Key { return interest.Key{X: o.Object().(*guest).Party.Get()} }
func roomOf(o id) interest.Key  { return interest.Key{X: o.Object().(*guest).room} }

func guests(t *testing.T, randomize func(*rand.Rand, *guest)) interesttest.Config {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[guest](schema, "guest"))
	return interesttest.Config{
		Seed:      7,
		Schema:    schema,
		NewObject: func(*rand.Rand) identity.Object { return &guest{} },
		Randomize: func(random *rand.Rand, o identity.Object) { randomize(random, o.(*guest)) },
	}
}

func TestEveryBuiltInAndNestingConforms(t *testing.T) {
	config := guests(t, func(random *rand.Rand, g *guest) { g.Party.Set(random.Int64N(4)) })
	nextParty := func(keys []interest.Key, viewer id) []interest.Key {
		return append(keys, partyOf(viewer), interest.Key{X: partyOf(viewer).X + 1})
	}
	for name, newManager := range map[string]func() manager{
		"Distance":           func() manager { return interest.Distance(5) },
		"Distance rounding":  func() manager { return interest.Distance(0.3) },
		"Distance margin":    func() manager { return interest.Distance(5, interest.Margin(2)) },
		"Distance cone":      func() manager { return interest.Distance(50, interest.Cone(math.Pi/2)) },
		"SpatialHash":        func() manager { return interest.SpatialHash(5) },
		"SpatialHash cubic":  func() manager { return interest.SpatialHash(2, interest.Cubic(), interest.Margin(1)) },
		"HexGrid":            func() manager { return interest.HexGrid(5) },
		"HexGrid rounding":   func() manager { return interest.HexGrid(0.3) },
		"HexGrid margin":     func() manager { return interest.HexGrid(3, interest.Margin(1)) },
		"CrossList":          func() manager { return interest.CrossList(75) },
		"CrossList rounding": func() manager { return interest.CrossList(0.3) },
		"CrossList margin":   func() manager { return interest.CrossList(5, interest.Margin(2)) },
		"Scene":              interest.Scene,
		"Team":               interest.Team,
		"Groups":             func() manager { return interest.Groups(partyOf, nil) },
		"Groups watched":     func() manager { return interest.Groups(partyOf, nextParty) },
		"pure Func": func() manager {
			return interest.FuncWith(interest.Traits{Pure: true}, func(v, o id) bool { return partyOf(v).X < partyOf(o).X })
		},
		"fog of war": func() manager { return interest.All(interest.Scene(), interest.SharedVision(interest.Distance(5))) },
		"one tracker in two places": func() manager {
			near := interest.CrossList(5)
			return interest.Any(interest.All(near, interest.Team()), interest.SharedVision(interest.Any(near, interest.Groups(partyOf, nil))))
		},
	} {
		t.Run(name, func(t *testing.T) { assert.NoError(t, interesttest.Check(newManager, config)) })
	}
}

// keysOf has the keys of one manager and the Sees of another.
type keysOf struct {
	interest.Keyed
	definition manager
	traits     interest.Traits
}

func (k keysOf) Sees(viewer, object id) bool { return k.definition.Sees(viewer, object) }
func (k keysOf) Traits() interest.Traits     { return k.traits }

func grid(side float64) interest.Keyed { return interest.SpatialHash(side).(interest.Keyed) }

// overwriter returns its keys in a slice of their own.
type overwriter struct{ interest.Keyed }

func (w overwriter) AppendKeys(_ []interest.Key, o id) []interest.Key {
	return w.Keyed.AppendKeys(nil, o)
}

// ball sees to a reach of 5, and claims a sphere of its own.
type ball struct {
	radius float64
	exact  bool
}

func (ball) Sees(viewer, object id) bool                  { return object.Position().Within(viewer.Position(), 5) }
func (ball) Point(o id) (identity.Vec3, bool)             { return o.Position(), true }
func (b ball) Sphere(v id) (identity.Vec3, float64, bool) { return v.Position(), b.radius, b.exact }

// sticky never reports an unlink.
type sticky struct {
	interest.Tracker
	traits interest.Traits
}

func (s sticky) Traits() interest.Traits { return s.traits }

func (s sticky) Track(link func(viewer, object id, linked bool)) {
	s.Tracker.Track(func(viewer, object id, linked bool) {
		if linked {
			link(viewer, object, true)
		}
	})
}

// forgetful does not report the links afresh for a viewer that comes back.
type forgetful struct{ interest.Tracker }

func (forgetful) RemoveViewer(id) {}

func tracker() interest.Tracker { return interest.CrossList(5).(interest.Tracker) }

func TestAWrongRouteIsNamedWithItsObjectsAndSeed(t *testing.T) {
	exact, pure := interest.Traits{Exact: true}, interest.Traits{Pure: true}
	lit := false
	config := guests(t, func(random *rand.Rand, g *guest) { lit, g.room = random.IntN(2) == 0, random.Int64N(3) })
	for name, c := range map[string]struct {
		route      string
		newManager func() manager
	}{
		"keys too narrow":          {": Keyed: ", func() manager { return keysOf{Keyed: grid(4), definition: ball{}} }},
		"broad keys called exact":  {": Exact: ", func() manager { return keysOf{grid(5), ball{}, exact} }},
		"sphere without its skin":  {": Spherical: .* outside", func() manager { return ball{radius: 5 - 1e-9} }},
		"wide sphere called exact": {": Spherical: .* inside", func() manager { return ball{6, true} }},
		"links not renewed":        {": Tracker: ", func() manager { return forgetful{tracker()} }},
		"stale links called exact": {": Exact: the tracker", func() manager { return sticky{tracker(), exact} }},
		"outside state called pure": {"Func: Pure: ", func() manager {
			return interest.FuncWith(pure, func(_, _ id) bool { return lit })
		}},
		"key changed without Invalidate": {"Groups: (Keyed|Exact): ", func() manager { return interest.Groups(roomOf, nil) }},
		"deep in a nesting": {"ball: Spherical: ", func() manager {
			return interest.All(interest.Scene(), interest.SharedVision(interest.Any(interest.Team(), ball{radius: 4})))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			err := interesttest.Check(c.newManager, config)
			require.Error(t, err)
			assert.Regexp(t, c.route, err.Error())
			assert.Regexp(t, `\n\tviewer \S+guest #\d+ at .*\n\tobject \S+guest #\d+ at .*\n\tseed 7,`, err.Error())
		})
	}
}

func TestKeysMustBeAppended(t *testing.T) {
	err := interesttest.Check(func() manager { return overwriter{grid(5)} }, interesttest.Config{})
	assert.ErrorContains(t, err, "Keyed: the keys were not appended")
}

// overconfident claims the same slack for every object.
type overconfident struct {
	interest.Keyed
	slack float64
}

func (c overconfident) Slack(id) float64 { return c.slack }

func TestKeysMayNotChangeWithinTheirSlack(t *testing.T) {
	config := guests(t, func(random *rand.Rand, g *guest) { g.Party.Set(random.Int64N(4)) })
	byFacing := func(o id) interest.Key { return interest.Key{X: int64(o.Yaw())} }
	for name, keyed := range map[string]manager{
		"position": grid(5), "a synced field": interest.Groups(partyOf, nil), "rotation": interest.Groups(byFacing, nil),
	} {
		err := interesttest.Check(func() manager { return overconfident{keyed.(interest.Keyed), 1} }, config)
		assert.ErrorContains(t, err, ": Steady: ", name)
	}
}

func TestBroadRoutesPassWhenTheyDoNotClaimToBeExact(t *testing.T) {
	config := guests(t, func(random *rand.Rand, g *guest) {
		g.room = random.Int64N(3)
		g.Invalidate()
	})
	assert.NoError(t, interesttest.Check(func() manager {
		return interest.Any(keysOf{Keyed: grid(5), definition: ball{}}, ball{radius: 6}, sticky{Tracker: tracker()}, interest.Groups(roomOf, nil))
	}, config))
}

func TestTheSeedDecidesTheWorlds(t *testing.T) {
	positionsFor := func(seed uint64) (positions []identity.Vec3) {
		record := func(_ *rand.Rand, o identity.Object) { positions = append(positions, identity.Of(o).Position()) }
		require.NoError(t, interesttest.Check(interest.Scene, interesttest.Config{Seed: seed, Randomize: record}))
		return positions
	}
	assert.Equal(t, positionsFor(1), positionsFor(1))
	assert.NotEqual(t, positionsFor(1), positionsFor(2))
}

func TestWhatCannotBeCheckedIsAnError(t *testing.T) {
	newGuest := func(*rand.Rand) identity.Object { return &guest{} }
	for want, err := range map[string]error{
		"newManager is nil": interesttest.Check(nil, interesttest.Config{}),
		"strategy is nil":   interesttest.Check(func() manager { return nil }, interesttest.Config{}),
		"Distance(-1)":      interesttest.Check(func() manager { return interest.Distance(-1) }, interesttest.Config{}),
		"Config.Schema":     interesttest.Check(interest.Scene, interesttest.Config{NewObject: newGuest}),
		"not registered":    interesttest.Check(interest.Scene, interesttest.Config{NewObject: newGuest, Schema: message.NewSchema()}),
	} {
		assert.ErrorContains(t, err, want)
	}
}
