package game

import (
	"math"

	"github.com/kagami/kagami/identity"
)

// The field lies in the XY plane, about the origin.
const (
	HalfWidth    = 32.0
	HalfHeight   = 17.0
	Sight        = 11.0 // how far a look-out sees
	PlayerRadius = 0.8
	BaseRadius   = 3.0
)

// A Rock stops players, shots and sight. Rocks never change, so they are not replicated.
type Rock struct{ X, Y, Radius float64 }

// Rocks are the same for both teams, turned half round.
var Rocks = []Rock{
	{-5.5, -4, 1.6}, {-3, 8.5, 2}, {-13, 3, 2.3}, {-13, -10.5, 1.7}, {-21, -4.5, 1.3}, {-22, 10, 1.9},
	{5.5, 4, 1.6}, {3, -8.5, 2}, {13, -3, 2.3}, {13, 10.5, 1.7}, {21, 4.5, 1.3}, {22, -10, 1.9},
}

func (r Rock) centre() identity.Vec3 { return identity.Vec3{X: r.X, Y: r.Y} }

// Home returns where a team's base is.
func Home(team identity.Team) identity.Vec3 {
	if team == Blue {
		return identity.Vec3{X: -HalfWidth + 4.5}
	}
	return identity.Vec3{X: HalfWidth - 4.5}
}

// Passes reports whether the line between two points comes within radius of centre.
func Passes(from, to, centre identity.Vec3, radius float64) bool {
	line := to.Sub(from)
	along := centre.Sub(from).Dot(line) / max(line.Dot(line), 1e-9)
	return from.Add(line.Scale(min(max(along, 0), 1))).Within(centre, radius)
}

// Clear reports whether no rock lies on the line between two points.
func Clear(from, to identity.Vec3) bool {
	midX, midY := (from.X+to.X)/2, (from.Y+to.Y)/2
	halfX, halfY := math.Abs(to.X-midX), math.Abs(to.Y-midY)
	for _, rock := range Rocks {
		// The fog asks this of many pairs, and most rocks are outside the line's bounding box.
		near := math.Abs(rock.X-midX) <= halfX+rock.Radius && math.Abs(rock.Y-midY) <= halfY+rock.Radius
		if near && Passes(from, to, rock.centre(), rock.Radius) {
			return false
		}
	}
	return true
}

// Confine returns the nearest place to p where a player fits: on the field and off the rocks.
func Confine(p identity.Vec3) identity.Vec3 {
	for _, rock := range Rocks {
		dx, dy, room := p.X-rock.X, p.Y-rock.Y, rock.Radius+PlayerRadius
		if squared := dx*dx + dy*dy; squared > 0 && squared < room*room {
			push := room / math.Sqrt(squared)
			p.X, p.Y = rock.X+dx*push, rock.Y+dy*push
		}
	}
	const x, y = HalfWidth - PlayerRadius, HalfHeight - PlayerRadius
	return identity.Vec3{X: min(max(p.X, -x), x), Y: min(max(p.Y, -y), y)}
}
