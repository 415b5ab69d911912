package aoi

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/shape"
)

// maxClauses bounds what an All of many Anys multiplies out to.
const maxClauses = 1024

// A tracker's links are mostly between neighbours. Grouping objects by cells of this side,
// which no clause watches, puts a viewer's links on a few pages. Any side gives the same answers.
const neighbourhood = 100

type composite = shape.Composite[interest.Manager]

// A leaf is a manager that is not a combinator, with the routes that this index uses.
type leaf struct {
	interest.Manager
	interest.Traits
	keyed   interest.Keyed
	sphere  interest.Spherical
	tracker interest.Tracker
	tracks  []int // the clauses whose candidates are its links
	// keyIndex and sphereIndex are its places in plan.keyed and plan.spheres.
	keyIndex, sphereIndex int
}

// A test is what must be asked about a candidate.
type test struct {
	spheres  []*leaf
	asked    []*leaf
	interval uint64 // the ticks between polls; 0 if only a change can alter the answer
}

func (t *test) empty() bool { return len(t.spheres)+len(t.asked) == 0 }

func (t *test) add(l *leaf) {
	if l.sphere != nil {
		t.spheres = append(t.spheres, l)
	} else {
		t.asked = append(t.asked, l)
	}
	if interval := uint64(max(l.Interval, 1)); !l.Pure && (t.interval == 0 || interval < t.interval) {
		t.interval = interval
	}
}

// A clause finds candidates by its tracker, or else by its keyed leaves, or else takes all.
type clause struct {
	index   int
	tracker *leaf
	keyed   []*leaf
	rest    test // for those candidates
	whole   test // for any object
}

type plan struct {
	leaves, keyed, spheres, trackers []*leaf
	clauses                          []*clause
	// The keyed leaves, split by whether they say how far an object may move unread.
	steady   []interest.Steady
	uncached []*leaf
	// tests says that some candidates are tested, so that pages must note their changed members.
	tests bool
	// polls says that a manager's Sees is asked about some candidates in every tick.
	polls bool
	// cellSide is that of the first keyed leaf that has cells, or 0.
	cellSide float64
	// Whether reading keys, and asking about candidates, may use several goroutines.
	spreadKeys, spreadTests bool
}

// A compiler turns a manager into the plan of one index.
type compiler struct {
	plan
	// standIn may replace a SharedVision by a faster manager.
	standIn func(vision, sight interest.Manager) (interest.Manager, error)
	// mayTrack reports whether this index gets the links of a tracker, which has one reader.
	mayTrack func(interest.Tracker) bool
}

func (c *compiler) compile(m interest.Manager) (plan, error) {
	products, err := c.expand(m)
	c.spreadKeys, c.spreadTests = true, true
	for _, leaves := range products {
		c.addClause(leaves)
	}
	if len(c.trackers) > 0 {
		c.addKeyed(c.leaf(cells{neighbourhood}))
	}
	return c.plan, err
}

// expand returns m as a union of intersections.
func (c *compiler) expand(m interest.Manager) ([][]*leaf, error) {
	node, ok := m.(composite)
	if !ok {
		return [][]*leaf{{c.leaf(m)}}, nil
	}
	op, parts := node.Shape()
	if op == shape.SharedVision {
		standIn, err := c.standIn(m, parts[0])
		return [][]*leaf{{c.leaf(standIn)}}, err
	}
	var union [][]*leaf
	if op == shape.All {
		union = [][]*leaf{nil}
	}
	for _, part := range parts {
		more, err := c.expand(part)
		switch {
		case err != nil:
			return nil, err
		case op == shape.Any:
			union = append(union, more...)
		default:
			union = intersect(union, more)
		}
		if len(union) > maxClauses {
			return nil, fmt.Errorf("the All and Any multiply out to over %d alternatives: join some that keep no state in one Func", maxClauses)
		}
	}
	return union, nil
}

func intersect(left, right [][]*leaf) (union [][]*leaf) {
	for _, a := range left {
		for _, b := range right {
			both := slices.Clone(a)
			for _, l := range b {
				if !slices.Contains(both, l) {
					both = append(both, l)
				}
			}
			union = append(union, both)
		}
	}
	return union
}

func identical(a, b interest.Manager) bool { return reflect.ValueOf(a).Comparable() && a == b }

func (c *compiler) leaf(m interest.Manager) *leaf {
	if i := slices.IndexFunc(c.leaves, func(l *leaf) bool { return identical(l.Manager, m) }); i >= 0 {
		return c.leaves[i]
	}
	l := &leaf{Manager: m, Traits: traitsOf(m)}
	l.keyed, _ = m.(interest.Keyed)
	l.Pure = l.Pure || l.keyed != nil && l.Exact
	if t, ok := m.(interest.Tracker); ok && l.keyed == nil && c.mayTrack(t) {
		l.tracker, c.trackers = t, append(c.trackers, l)
	}
	if l.sphere, _ = m.(interest.Spherical); l.sphere != nil {
		l.sphereIndex, c.spheres = len(c.spheres), append(c.spheres, l)
	}
	c.leaves = append(c.leaves, l)
	return l
}

func traitsOf(m interest.Manager) interest.Traits {
	if d, ok := m.(interest.Described); ok {
		return d.Traits()
	}
	return interest.Traits{}
}

func (c *compiler) addClause(leaves []*leaf) {
	cl := &clause{index: len(c.clauses)}
	if i := slices.IndexFunc(leaves, func(l *leaf) bool { return l.tracker != nil }); i >= 0 {
		cl.tracker = leaves[i]
		cl.tracker.tracks = append(cl.tracker.tracks, cl.index)
	}
	for _, l := range leaves {
		narrows := l == cl.tracker
		if cl.tracker == nil && l.keyed != nil {
			narrows, cl.keyed = true, append(cl.keyed, l)
			if !slices.Contains(c.keyed, l) {
				c.addKeyed(l)
			}
		}
		if !narrows || !l.Exact {
			cl.rest.add(l)
			c.polls = c.polls || l.sphere == nil && !l.Pure && l.Interval <= 1
			c.tests, c.spreadTests = true, c.spreadTests && l.Concurrent
		}
		cl.whole.add(l)
		c.tests = c.tests || l.sphere != nil
		c.spreadKeys = c.spreadKeys && (l.Concurrent || l.keyed == nil && l.sphere == nil)
	}
	c.clauses = append(c.clauses, cl)
}

func (c *compiler) addKeyed(l *leaf) {
	l.keyIndex, c.keyed = len(c.keyed), append(c.keyed, l)
	if g, ok := l.Manager.(shape.Gridded); ok && c.cellSide == 0 {
		c.cellSide = g.CellSide()
	}
	if s, ok := l.Manager.(interest.Steady); ok {
		c.steady = append(c.steady, s)
	} else {
		c.uncached = append(c.uncached, l)
	}
}

// walk calls visit on m and on every manager inside it, inner ones first.
func walk(m interest.Manager, visit func(interest.Manager) error) error {
	if v := reflect.ValueOf(m); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("a strategy is nil")
	}
	if node, ok := m.(composite); ok {
		_, parts := node.Shape()
		for _, part := range parts {
			if err := walk(part, visit); err != nil {
				return err
			}
		}
	}
	return visit(m)
}
