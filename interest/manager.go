package interest

import "github.com/kagami/kagami/identity"

// A Manager says whether one spawned object sees another, or itself.
//
// Its methods run on the server's goroutine unless its [Traits] allow otherwise. They must
// not change the world. The answer may not depend on earlier answers for the same pair.
type Manager interface {
	Sees(viewer, object *identity.Identity) bool
}

// Traits tell the server how seldom it may ask Sees. With the zero value, which is also
// that of a manager that is not [Described], it asks about each candidate pair every tick.
//
// Whatever the traits, an object is read again in a tick in which it changes: it moves, has
// a setter called or a synced field written, or is invalidated. [Steady] keys are read less often.
type Traits struct {
	// Pure says that Sees depends on the two objects alone, so that it need be asked only when one of them changes.
	Pure bool
	// Interval is how many ticks may pass before Sees, if it is not pure, is asked again
	// about two objects that have not changed. 0 means 1.
	Interval int
	// Exact says that a [Keyed] manager's keys, or a [Tracker]'s links, are the whole answer.
	Exact bool
	// Concurrent says that Sees, and the methods of [Keyed], [Steady] and [Spherical], may
	// run on several goroutines at once. The world stands still meanwhile.
	Concurrent bool
}

// A Described manager states its traits. They are read once.
type Described interface {
	Manager
	Traits() Traits
}

// A Validated manager can refuse its own settings. netserver.New returns the error.
type Validated interface {
	Manager
	Validate() error
}

// A Stateful manager keeps something for each object. Make one for each server: only the built-in
// ones are refused by a second.
type Stateful interface {
	Manager
	// Update is called for an object that is new or has changed, before any other method
	// is asked about it. It may be called when nothing has changed.
	Update(o *identity.Identity)
	// Remove is called once for each updated object, as it is unspawned.
	Remove(o *identity.Identity)
}

// A Key names a set of objects, such as a cell or a room. A manager uses the fields as it likes.
type Key struct {
	X, Y int64
	Name string
}

// A Keyed manager narrows the candidates: a viewer can see only objects filed under a key
// that it watches. Keys depend on the one object alone, and are read again when it changes.
// With [Traits].Exact nothing is stored or visited for each pair.
type Keyed interface {
	Manager
	// AppendKeys appends the keys that o is filed under: usually one, and none if nobody sees it.
	AppendKeys(keys []Key, o *identity.Identity) []Key
	// AppendWatched appends the keys that viewer watches. If they are too many to list it
	// returns false, and Sees is asked about every object.
	AppendWatched(keys []Key, viewer *identity.Identity) (watched []Key, listed bool)
}

// A Steady manager spares the server from reading its keys for every step that an object takes.
// Its keys, watched ones too, must not depend on rotation or on synced fields.
type Steady interface {
	Keyed
	// Slack returns how far o can move before its keys, or those that it watches, may change.
	// They are read again then, and after any other setter of its Identity or Invalidate.
	Slack(o *identity.Identity) float64
}

// A Spherical manager lets the server settle most candidates from packed positions, in a
// nanosecond or two each. Both methods depend on the one object alone.
type Spherical interface {
	Manager
	// Point returns where o is. If ok is false, no sphere applies to o and Sees is asked.
	Point(o *identity.Identity) (at identity.Vec3, ok bool)
	// Sphere returns a sphere outside which viewer sees no point, by identity.Vec3.Within.
	// If exact, it sees every point inside; otherwise Sees is asked about those.
	Sphere(viewer *identity.Identity) (centre identity.Vec3, radius float64, exact bool)
}

// A Tracker follows the objects and names the candidate pairs itself.
type Tracker interface {
	Stateful
	// AddViewer asks for the links of an updated object, from the next Track on.
	AddViewer(viewer *identity.Identity)
	// RemoveViewer undoes AddViewer, and precedes the viewer's Remove.
	RemoveViewer(viewer *identity.Identity)
	// Track is called once a tick, after the updates. It calls link(viewer, object, true) for
	// each pair that has become a candidate, and with false for each that no longer is one.
	// Repeating a call is harmless. The server drops the links of a removed viewer or object itself.
	Track(link func(viewer, object *identity.Identity, linked bool))
}

// builtin are the traits of a strategy whose keys say everything.
var builtin = Traits{Pure: true, Exact: true, Concurrent: true}
