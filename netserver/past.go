package netserver

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
)

// A Past is the world as one client drew it; see [Conn.Rewind]. It has the objects that have a
// history, that the client held then, and that have not been despawned since. Reading it changes
// nothing. It is for the tick that made it, and is empty once it is older than Limits.Rewind by
// two ticks, or its connection has gone.
type Past struct {
	conn   *Conn
	moment history.Moment
	age    time.Duration
}

// A Rewound is an object that a query has found in a [Past].
type Rewound struct {
	// Object is the server's object, as it is now.
	Object identity.Object
	// Position and Rotation are those that the client drew.
	Position identity.Vec3
	Rotation identity.Quat
	// Distance is from the sphere's centre to Position, or from the ray's origin to the hit.
	Distance float64
}

// Age returns how far the drawn moment is behind the [Server.Time] of the tick that made p.
func (p Past) Age() time.Duration { return p.age }

// Transform returns where the client drew o, and whether p has it.
func (p Past) Transform(o identity.Object) (identity.Vec3, identity.Quat, bool) {
	if p.isPresent() && p.conn.Sees(o) && p.conn.server.hasHistory(cast.EntityOf(o).Handle) {
		return identity.Of(o).Position(), identity.Of(o).Rotation(), true
	}
	if viewer := p.viewer(); viewer != nil {
		if h, ok := p.conn.server.objects.Find(o); ok {
			if t, ok := viewer.Drawn(h, p.moment, p.conn.drives); ok {
				return t.Position, identity.Quat(t.Rotation), true
			}
		}
	}
	return identity.Vec3{}, identity.Quat{W: 1}, false
}

// Within yields the objects that were drawn at most radius from centre, nearest first. It yields
// nothing for a centre that could not be a position, or a radius that is negative or NaN.
func (p Past) Within(centre identity.Vec3, radius float64) iter.Seq[Rewound] {
	valid := state.Vec3(centre).Valid() && radius >= 0
	return p.query(valid, func(_ int32, at identity.Vec3) (float64, bool) {
		return at.Sub(centre).Len(), at.Within(centre, radius)
	})
}

// Along yields the objects that a ray hits within length, nearest first. Each counts as a sphere of
// the given radius, and one that has the origin inside it is hit at distance 0. The connection's own
// player is left out. direction may have any length but 0.
//
// It yields nothing for an origin or a direction that could not be a position, or for a length or
// a radius that is negative or NaN, so a client's aim needs no check before it is passed here.
func (p Past) Along(origin, direction identity.Vec3, length, radius float64) iter.Seq[Rewound] {
	size := math.Hypot(math.Hypot(direction.X, direction.Y), direction.Z)
	valid := state.Vec3(origin).Valid() && state.Vec3(direction).Valid() && size > 0 && length >= 0 && radius >= 0
	unit := identity.Vec3{X: direction.X / size, Y: direction.Y / size, Z: direction.Z / size}
	return p.query(valid, func(h int32, at identity.Vec3) (float64, bool) {
		to := at.Sub(origin)
		along := to.Dot(unit)
		aside := to.Sub(unit.Scale(along))
		halfChord := math.Sqrt(radius*radius - aside.Dot(aside)) // NaN for a miss
		distance := max(along-halfChord, 0)
		return distance, along+halfChord >= 0 && distance <= length && p.conn.server.objects.Entries[h].Object != p.conn.Player()
	})
}

// query finds its results when its loop starts, and skips one that is despawned before its turn.
func (p Past) query(valid bool, test func(h int32, at identity.Vec3) (distance float64, ok bool)) iter.Seq[Rewound] {
	return func(yield func(Rewound) bool) {
		if !valid || p.viewer() == nil && !p.isPresent() {
			return
		}
		table, spares := p.conn.server.objects, &p.conn.server.queries.rewound
		results := spares.get()
		for h, t := range p.allDrawn() {
			if distance, ok := test(h, t.Position); ok {
				entry := &table.Entries[h]
				results = append(results, rewoundSpawn{Rewound{entry.Object, t.Position, identity.Quat(t.Rotation), distance}, entry.ID})
			}
		}
		defer spares.put(results)
		slices.SortFunc(results, func(a, b rewoundSpawn) int {
			return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.id, b.id))
		})
		for _, r := range results {
			if _, spawned := table.ByID(r.id); spawned && !yield(r.Rewound) {
				return
			}
		}
	}
}

// A rewoundSpawn is a result with its netId, which tells it from a later spawn of the same object.
type rewoundSpawn struct {
	Rewound
	id uint64
}

// isPresent reports whether p is that of a stand-in, which has the objects where they are now.
func (p Past) isPresent() bool { return p.conn != nil && p.conn.standIn != nil }

func (s *Server) hasHistory(h int32) bool {
	return s.welcome.Types[s.objects.Entries[h].Type.Index].History
}

func (p Past) allDrawn() iter.Seq2[int32, track.Transform] {
	if !p.isPresent() {
		return p.viewer().AllDrawn(p.moment, p.conn.drives)
	}
	return func(yield func(int32, track.Transform) bool) {
		s := p.conn.server
		for _, h := range p.conn.appendHeld(nil) {
			if e := s.objects.Entities[h]; s.hasHistory(h) && !yield(h, track.Of(e.Pose(), e.Plane)) {
				return
			}
		}
	}
}

func (p Past) viewer() *history.Viewer {
	if p.conn == nil {
		return nil
	}
	return p.conn.peer.Viewer()
}

// drives reports whether c's client moves or predicts an object itself.
func (c *Conn) drives(h int32) bool {
	entry := &c.server.objects.Entries[h]
	return entry.Owner == c.id && (entry.Type.OwnerMoves || c.predicts(h))
}

// predicts reports whether c's client steps an object ahead of the server, which a host does not.
func (c *Conn) predicts(h int32) bool {
	return c.predictor != nil && !c.isHost && slices.ContainsFunc(c.predictor.objects, func(o *predicted) bool { return o.handle == h })
}
