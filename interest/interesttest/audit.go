package interesttest

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// An audit remembers what one manager has told the server, and compares that with Sees.
// Like the server, it reads an object's keys and spheres only when the object changes.
type audit struct {
	interest.Manager
	world   *world
	traits  interest.Traits
	keyed   interest.Keyed
	steady  interest.Steady
	sphere  interest.Spherical
	tracker interest.Tracker

	readings    [population]reading
	linked, saw [population][population]bool // by viewer, then object
}

type reading struct {
	keys, watched   []interest.Key
	listed          bool
	point, centre   identity.Vec3
	radius          float64
	hasPoint, exact bool
	slack           float64
	slackFrom       identity.Vec3
}

func (r *reading) hasSlackAt(p identity.Vec3) bool {
	const rounding = 1e-6 // less than a server takes off the slack
	return p.Sub(r.slackFrom).Len() < r.slack-rounding
}

func newAudit(m interest.Manager, w *world) *audit {
	a := &audit{Manager: m, world: w}
	if described, ok := m.(interest.Described); ok {
		a.traits = described.Traits()
	}
	a.keyed, _ = m.(interest.Keyed)
	a.steady, _ = m.(interest.Steady)
	a.sphere, _ = m.(interest.Spherical)
	a.tracker, _ = m.(interest.Tracker)
	return a
}

func (a *audit) dropLinksFrom(viewer int) { clear(a.linked[viewer][:]) }

func (a *audit) dropLinksTo(object int) {
	for viewer := range a.linked {
		a.linked[viewer][object] = false
	}
}

func (a *audit) link(viewer, object *identity.Identity, linked bool) {
	from, to := slices.Index(a.world.objects[:], viewer), slices.Index(a.world.objects[:], object)
	if from >= 0 && to >= 0 && a.world.viewing[from] {
		a.linked[from][to] = linked
	}
}

func (a *audit) run() error {
	w := a.world
	var changed [population]bool
	for slot, o := range w.objects {
		if changed[slot] = w.log.changed[o]; !changed[slot] {
			continue
		}
		if fault := a.reread(&a.readings[slot], o); fault != "" {
			return fmt.Errorf("%s: %s\n\tobject %s", a.name(), fault, describe(o))
		}
	}
	if a.tracker != nil {
		a.tracker.Track(a.link)
	}
	for from, viewer := range w.objects {
		for to, object := range w.objects {
			sees := a.Sees(viewer, object)
			if fault := a.fault(from, to, sees, changed[from] || changed[to]); fault != "" {
				return fmt.Errorf("%s: %s, but Sees is %t\n\tviewer %s\n\tobject %s", a.name(), fault, sees, describe(viewer), describe(object))
			}
			a.saw[from][to] = sees
		}
	}
	return nil
}

// reread reads a changed object, and returns what is wrong with its keys, or else "".
func (a *audit) reread(r *reading, o *identity.Identity) string {
	old := *r
	switch {
	case !a.read(r, o):
		return "Keyed: the keys were not appended to the slice that was passed in"
	case a.steady == nil:
	case a.world.log.reset[o] || !r.hasSlackAt(o.Position()):
		r.slack, r.slackFrom = a.steady.Slack(o), o.Position()
	case !sameKeys(old.keys, r.keys) || old.listed != r.listed || r.listed && !sameKeys(old.watched, r.watched):
		return fmt.Sprintf("Steady: its keys, or those that it watches, changed within the slack of %v that it had at %v", r.slack, r.slackFrom)
	}
	return ""
}

func sameKeys(a, b []interest.Key) bool {
	within := func(some, all []interest.Key) bool {
		return !slices.ContainsFunc(some, func(k interest.Key) bool { return !slices.Contains(all, k) })
	}
	return slices.Equal(a, b) || within(a, b) && within(b, a)
}

// earlierKey stands for the keys of other managers, which a server has in the same slice.
var earlierKey = interest.Key{Name: "interesttest: an earlier key"}

// read reports false if the manager lost the key that it was given to append to.
func (a *audit) read(r *reading, o *identity.Identity) bool {
	if a.sphere != nil {
		r.point, r.hasPoint = a.sphere.Point(o)
		r.centre, r.radius, r.exact = a.sphere.Sphere(o)
	}
	if a.keyed == nil {
		return true
	}
	appended := func(keys *[]interest.Key) bool {
		if len(*keys) == 0 || (*keys)[0] != earlierKey {
			return false
		}
		*keys = (*keys)[1:]
		return true
	}
	r.keys = a.keyed.AppendKeys([]interest.Key{earlierKey}, o)
	r.watched, r.listed = a.keyed.AppendWatched([]interest.Key{earlierKey}, o)
	return appended(&r.keys) && (!r.listed || appended(&r.watched))
}

// fault returns the route that disagrees with sees, and what it says, or else "".
func (a *audit) fault(from, to int, sees, changed bool) string {
	viewer, object := &a.readings[from], &a.readings[to]
	if a.keyed != nil && viewer.listed && (sees || a.traits.Exact) {
		watches := slices.ContainsFunc(object.keys, func(k interest.Key) bool { return slices.Contains(viewer.watched, k) })
		switch {
		case sees && !watches:
			return fmt.Sprintf("Keyed: as of each one's last change, the viewer watches none of the object's keys %+v", object.keys)
		case watches && !sees:
			return fmt.Sprintf("Exact: as of each one's last change, the viewer watches one of the object's keys %+v", object.keys)
		}
	}
	if a.sphere != nil && object.hasPoint {
		switch inside := object.point.Within(viewer.centre, viewer.radius); {
		case sees && !inside:
			return fmt.Sprintf("Spherical: point %v is outside the sphere of radius %v about %v", object.point, viewer.radius, viewer.centre)
		case inside && viewer.exact && !sees:
			return fmt.Sprintf("Spherical: point %v is inside the exact sphere of radius %v about %v", object.point, viewer.radius, viewer.centre)
		}
	}
	if a.tracker != nil && a.world.viewing[from] {
		switch linked := a.linked[from][to]; {
		case sees && !linked:
			return "Tracker: the pair is not linked"
		case linked && a.traits.Exact && !sees:
			return "Exact: the tracker has the pair linked"
		}
	}
	// Exact keys depend on the objects alone, so the server takes their manager to be pure.
	if pure := a.traits.Pure || a.keyed != nil && a.traits.Exact; pure && !changed && sees != a.saw[from][to] {
		return fmt.Sprintf("Pure: neither object has changed or been invalidated since Sees was %t", !sees)
	}
	return ""
}

func (a *audit) name() string {
	if named, ok := a.Manager.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", a.Manager)
}

func describe(o *identity.Identity) string {
	return fmt.Sprintf("%T #%d at %v, yaw %.3g, scene %q, team %d, view range %v, visible range %v",
		o.Object(), o.NetID(), o.Position(), o.Yaw(), o.Scene(), o.Team(), o.ViewRange(), o.VisibleRange())
}
