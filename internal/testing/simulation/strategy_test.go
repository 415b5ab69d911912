package simulation

import (
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

type kind string

const (
	noManager    kind = "none"
	spatialHash  kind = "SpatialHash"
	distance     kind = "Distance"
	crossList    kind = "CrossList"
	scene        kind = "Scene"
	team         kind = "Team"
	groups       kind = "Groups"
	polledFunc   kind = "polled Func"
	pureFunc     kind = "pure Func"
	allOf        kind = "All"
	anyOf        kind = "Any"
	sharedVision kind = "SharedVision"
)

var (
	leafKinds   = []kind{spatialHash, distance, crossList, scene, team, groups, polledFunc, pureFunc}
	nestedKinds = []kind{allOf, anyOf, sharedVision}
	allKinds    = slices.Concat([]kind{noManager}, leafKinds, nestedKinds)
	sizes       = []float64{10, 5, 2.5}
)

// A strategy describes an interest manager.
type strategy struct {
	kind         kind
	size, margin float64
	cone         float64
	option       bool // cubic cells, a second group to watch, or a predicate's other traits
	interval     int  // if set, a pure predicate does not say that it is, and is polled
	parts        []strategy
}

func anyStrategy() *rapid.Generator[strategy] {
	return strategiesAmong(slices.Concat(nestedKinds, allKinds), 2)
}

func strategiesAmong(kinds []kind, depth int) *rapid.Generator[strategy] {
	return rapid.Custom(func(t *rapid.T) strategy {
		return strategiesOf(rapid.Permutation(kinds).Draw(t, "kinds")[0], depth).Draw(t, "strategy")
	})
}

// strategiesOf draws strategies of one kind, whose parts nest at most depth further.
func strategiesOf(k kind, depth int) *rapid.Generator[strategy] {
	return rapid.Custom(func(t *rapid.T) strategy {
		s, partKinds := strategy{kind: k, option: rapid.Bool().Draw(t, "option")}, leafKinds
		if depth > 0 {
			partKinds = slices.Concat(leafKinds, nestedKinds, []kind{spatialHash, distance})
		}
		switch k {
		case distance:
			s.cone = rapid.SampledFrom([]float64{0, math.Pi / 2, 0, math.Pi, 5, 2 * math.Pi}).Draw(t, "cone")
			fallthrough
		case spatialHash, crossList:
			s.size = rapid.SampledFrom(sizes).Draw(t, "size")
			s.margin = rapid.SampledFrom([]float64{0, 0, 1, 3}).Draw(t, "margin")
		case pureFunc:
			s.interval = rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "interval")
		case allOf, anyOf:
			s.parts = rapid.SliceOfN(strategiesAmong(partKinds, depth-1), 1, 3).Draw(t, "parts")
		case sharedVision:
			s.parts = []strategy{strategiesAmong(partKinds, depth-1).Draw(t, "sight")}
		}
		return s
	})
}

// A rule is a strategy as the manual states it, on the model's own data.
type rule func(viewer, object *thing) bool

type built struct {
	manager interest.Manager
	rule    rule
}

// build returns a manager, and the rule that it must follow. A game may use one manager in
// several places, so the first of a kind is used again wherever that kind has its option set.
func (g *game) build(s strategy) (interest.Manager, rule) {
	if first, ok := g.firstBuilt[s.kind]; ok && s.option {
		return first.manager, first.rule
	}
	manager, rule := g.buildAnew(s)
	if _, ok := g.firstBuilt[s.kind]; !ok {
		g.firstBuilt[s.kind] = built{manager, rule}
	}
	return manager, rule
}

func (g *game) buildAnew(s strategy) (interest.Manager, rule) {
	switch s.kind {
	case noManager:
		return nil, func(_, _ *thing) bool { return true }
	case scene:
		return interest.Scene(), func(v, o *thing) bool { return v.scene == o.scene }
	case team:
		return interest.Team(), func(v, o *thing) bool { return o.team == identity.NoTeam || o.team == v.team }
	case groups:
		return buildGroups(s.option)
	case polledFunc, pureFunc:
		return g.buildFunc(s)
	case spatialHash, distance, crossList:
		return g.buildSpatial(s)
	}
	managers, rules := make([]interest.Manager, len(s.parts)), make([]rule, len(s.parts))
	for i, part := range s.parts {
		managers[i], rules[i] = g.build(part)
	}
	some := func(answer bool, v, o *thing) bool {
		return slices.ContainsFunc(rules, func(sees rule) bool { return sees(v, o) == answer })
	}
	switch s.kind {
	case allOf:
		return interest.All(managers...), func(v, o *thing) bool { return !some(false, v, o) }
	case anyOf:
		return interest.Any(managers...), func(v, o *thing) bool { return some(true, v, o) }
	}
	return interest.SharedVision(managers[0]), func(v, o *thing) bool {
		return v.team != identity.NoTeam && (o.team == v.team || slices.ContainsFunc(g.things, func(eye *thing) bool {
			return eye.lookout && eye.team == v.team && eye.scene == o.scene && some(true, eye, o)
		}))
	}
}

// buildGroups keys objects by a synced field. Room 0 is no group.
func buildGroups(nextDoorToo bool) (interest.Manager, rule) {
	key := func(o *identity.Identity) interest.Key { return interest.Key{X: int64(basicsOf(o).Room.Get())} }
	var watched func([]interest.Key, *identity.Identity) []interest.Key
	if nextDoorToo {
		watched = func(keys []interest.Key, v *identity.Identity) []interest.Key {
			return append(keys, key(v), interest.Key{X: key(v).X + 1}, key(v))
		}
	}
	return interest.Groups(key, watched), func(v, o *thing) bool {
		return o.room() != 0 && (o.room() == v.room() || nextDoorToo && o.room() == v.room()+1)
	}
}

// buildFunc makes a predicate on a door that the server knows nothing of, or else a pure one
// on a synced field, the position, and a plain field that needs Invalidate.
func (g *game) buildFunc(s strategy) (interest.Manager, rule) {
	if s.kind == polledFunc {
		open := func(from, to identity.Vec3) bool { return !g.doorShut || from.X < 0 == (to.X < 0) }
		return interest.FuncWith(interest.Traits{Concurrent: s.option}, func(v, o *identity.Identity) bool {
			return open(v.Position(), o.Position())
		}), func(v, o *thing) bool { return open(v.position, o.position) }
	}
	return interest.FuncWith(interest.Traits{Pure: s.interval == 0, Interval: s.interval, Concurrent: s.option}, func(v, o *identity.Identity) bool {
			return basicsOf(v).stealth >= basicsOf(o).stealth || basicsOf(v).Room.Get() == 2 && o.Position().X > 0
		}), func(v, o *thing) bool {
			return v.stealth >= o.stealth || v.room() == 2 && o.position.X > 0
		}
}

func (g *game) buildSpatial(s strategy) (interest.Manager, rule) {
	var (
		options   []interest.Option
		construct func(float64, ...interest.Option) interest.Manager
		within    func(s strategy, v, o *thing, slack float64) bool
	)
	switch s.kind {
	case spatialHash:
		if construct, within = interest.SpatialHash, g.inNearbyCell; s.option {
			options = append(options, interest.Cubic())
		}
	case distance:
		if construct, within = interest.Distance, g.inRange; s.cone != 0 {
			options = append(options, interest.Cone(s.cone))
		}
	default:
		construct, within = interest.CrossList, g.inSquare
	}
	if s.margin == 0 {
		return construct(s.size, options...), func(v, o *thing) bool { return within(s, v, o, 0) }
	}
	// Where a margin files an object depends on when the manager looked, so the manager itself
	// decides the pairs that two margins could tip either way.
	manager, slack := construct(s.size, append(options, interest.Margin(s.margin))...), 2*s.margin+1e-6
	return manager, func(v, o *thing) bool {
		return within(s, v, o, -slack) || within(s, v, o, slack) && manager.Sees(identity.Of(v.object), identity.Of(o.object))
	}
}

// axes returns the two ground coordinates, and the height.
func (g *game) axes(p identity.Vec3) [3]float64 {
	if g.plane == identity.XY {
		return [3]float64{p.X, p.Y, p.Z}
	}
	return [3]float64{p.X, p.Z, p.Y}
}

func (g *game) inNearbyCell(s strategy, v, o *thing, slack float64) bool {
	from, to := g.axes(v.position), g.axes(o.position)
	for i := range from {
		apart := math.Abs(math.Floor(from[i]/s.size)-math.Floor(to[i]/s.size)) > 1
		if gap := math.Abs(from[i] - to[i]); slack > 0 {
			apart = gap > 2*s.size+slack
		} else if slack < 0 {
			apart = gap > s.size+slack
		}
		if apart && (i < 2 || s.option) {
			return false
		}
	}
	return true
}

// inSquare compares with the edges of the square: a difference would round another way on them.
func (g *game) inSquare(s strategy, v, o *thing, slack float64) bool {
	from, to, r := g.axes(v.position), g.axes(o.position), s.size+slack
	return from[0]-r <= to[0] && to[0] <= from[0]+r && from[1]-r <= to[1] && to[1] <= from[1]+r
}

func inSphere(way identity.Vec3, radius float64) bool {
	return radius >= 0 && way.X*way.X+way.Y*way.Y+way.Z*way.Z <= radius*radius
}

func (g *game) inRange(s strategy, v, o *thing, slack float64) bool {
	way, radius := o.position.Sub(v.position), max(v.viewRange, o.visibleRange)
	if radius == 0 {
		radius = s.size
	}
	switch {
	case !inSphere(way, radius+slack):
		return false
	case s.cone == 0:
		return true
	case slack != 0:
		return slack > 0
	}
	return way.Dot(g.facing(v.rotation)) >= (math.Cos(s.cone/2)-1e-12)*way.Len()
}

// facing turns the plane's forward axis by q.
func (g *game) facing(q identity.Quat) identity.Vec3 {
	if g.plane == identity.XY {
		return identity.Vec3{X: 1 - 2*(q.Y*q.Y+q.Z*q.Z), Y: 2 * (q.X*q.Y + q.W*q.Z), Z: 2 * (q.X*q.Z - q.W*q.Y)}
	}
	return identity.Vec3{X: 2 * (q.X*q.Z + q.W*q.Y), Y: 2 * (q.Y*q.Z - q.W*q.X), Z: 1 - 2*(q.X*q.X+q.Y*q.Y)}
}
