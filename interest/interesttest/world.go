package interesttest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/shape"
	"github.com/kagami/kagami/netserver"
)

const population = 24

// A world spawns its objects on a real server, which says which of them count as changed,
// and calls the manager itself.
type world struct {
	Config
	random  *rand.Rand
	spacing float64
	tick    int

	server  *netserver.Server
	log     *changeLog
	objects [population]*identity.Identity
	viewing [population]bool // the trackers have it as a viewer

	managers []interest.Manager // each once, inner ones first
	audits   []*audit
}

func (w *world) play(m interest.Manager, plane identity.Plane) (err error) {
	if err := validate(w.Schema, m); err != nil {
		return err
	}
	w.adopt(m)
	w.log = &changeLog{changed: map[*identity.Identity]bool{}, reset: map[*identity.Identity]bool{}}
	if w.server, err = netserver.New(w.Schema, netserver.Config{Interest: w.log, Plane: plane}); err != nil {
		return err
	}
	defer w.server.Close()
	for w.tick = 1; w.tick <= ticks; w.tick++ {
		if err := w.step(); err != nil {
			return err
		}
	}
	for slot := range w.objects {
		w.remove(slot)
	}
	return nil
}

func (w *world) adopt(m interest.Manager) {
	if reflect.ValueOf(m).Comparable() && slices.Contains(w.managers, m) {
		return
	}
	if combinator, ok := m.(shape.Composite[interest.Manager]); ok {
		_, parts := combinator.Shape()
		for _, part := range parts {
			w.adopt(part)
		}
	} else {
		w.audits = append(w.audits, newAudit(m, w))
	}
	w.managers = append(w.managers, m)
}

// each calls f on the managers that have the ability M.
func each[M interest.Manager](w *world, f func(M)) {
	for _, m := range w.managers {
		if able, ok := m.(M); ok {
			f(able)
		}
	}
}

func (w *world) step() error {
	clear(w.log.changed)
	clear(w.log.reset)
	for slot := range w.objects {
		if err := w.change(slot); err != nil {
			return err
		}
	}
	if err := w.server.Tick(nil); err != nil {
		return err
	}
	each(w, func(m interest.Stateful) {
		for _, o := range w.objects {
			if w.log.changed[o] {
				m.Update(o)
			}
		}
	})
	for slot, o := range w.objects {
		if w.random.IntN(10) == 0 {
			w.stopViewing(slot)
		}
		if !w.viewing[slot] && w.random.IntN(3) == 0 {
			w.viewing[slot] = true
			each(w, func(m interest.Tracker) { m.AddViewer(o) })
		}
	}
	for _, a := range w.audits {
		if err := a.run(); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) stopViewing(slot int) {
	if w.viewing[slot] {
		w.viewing[slot] = false
		each(w, func(m interest.Tracker) { m.RemoveViewer(w.objects[slot]) })
		for _, a := range w.audits {
			a.dropLinksFrom(slot)
		}
	}
}

func (w *world) remove(slot int) {
	w.stopViewing(slot)
	each(w, func(m interest.Stateful) { m.Remove(w.objects[slot]) })
	for _, a := range w.audits {
		a.dropLinksTo(slot)
	}
}

// change does at most one thing to an object, so that no other change covers for a missing
// Invalidate. Many objects stand still, which is what puts Pure to the test.
func (w *world) change(slot int) error {
	o := w.objects[slot]
	if o == nil {
		return w.spawn(slot, w.NewObject(w.random))
	}
	switch w.random.IntN(20) {
	case 0:
		return w.replace(slot, w.NewObject(w.random))
	case 1:
		return w.replace(slot, o.Object()) // as a pool would
	case 2:
		return o.Teleport(w.point(10))
	case 3, 4, 5, 6:
		return o.SetPosition(o.Position().Add(w.point(1)))
	case 7, 8:
		return settings[w.random.IntN(len(settings))](w, o)
	case 9, 10:
		w.Randomize(w.random, o.Object())
	case 11:
		o.Invalidate()
	}
	return nil
}

func (w *world) replace(slot int, next identity.Object) error {
	w.remove(slot)
	if err := w.server.Unspawn(w.objects[slot].Object()); err != nil {
		return err
	}
	return w.spawn(slot, next)
}

func (w *world) spawn(slot int, object identity.Object) error {
	if err := w.server.Spawn(object); err != nil {
		return err
	}
	o := identity.Of(object)
	w.objects[slot] = o
	for _, set := range settings {
		if err := set(w, o); err != nil {
			return err
		}
	}
	err := o.SetPosition(w.point(10))
	w.Randomize(w.random, object)
	return err
}

// point returns a point at most reach spacings from the origin on each axis. Most are on a
// lattice, and many on one of its lines, so that pairs often lie exactly on a boundary.
func (w *world) point(reach int) identity.Vec3 {
	offLattice := w.random.IntN(8) == 0
	coordinate := func() float64 {
		switch {
		case offLattice:
			return (2*w.random.Float64() - 1) * float64(reach) * w.spacing
		case w.random.IntN(3) == 0:
			return 0
		}
		return float64(w.random.IntN(2*reach+1)-reach) * w.spacing
	}
	return identity.Vec3{X: coordinate(), Y: coordinate(), Z: coordinate()}
}

// someRange returns a view range or a visible range: mostly unset, and now and then huge.
func (w *world) someRange() float64 {
	return [...]float64{0, 0, 0, 0, 0, 0, 1, 4, 10, 1000}[w.random.IntN(10)] * w.spacing
}

// settings each give one of an Identity's settings a random value.
var settings = [...]func(*world, *identity.Identity) error{
	func(w *world, o *identity.Identity) error { return o.SetViewRange(w.someRange()) },
	func(w *world, o *identity.Identity) error { return o.SetVisibleRange(w.someRange()) },
	func(w *world, o *identity.Identity) error { return o.SetYaw(float64(w.random.IntN(16)) * math.Pi / 8) },
	func(w *world, o *identity.Identity) error {
		o.SetScene([...]string{"", "", "cave"}[w.random.IntN(3)])
		return nil
	},
	func(w *world, o *identity.Identity) error {
		o.SetTeam(identity.Team(w.random.IntN(3)))
		return nil
	},
	func(w *world, o *identity.Identity) error {
		o.SetLookout(w.random.IntN(3) == 0)
		return nil
	},
}
