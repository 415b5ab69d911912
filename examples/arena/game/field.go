package game

import "github.com/kagami/kagami/identity"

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

// Clear reports whether no rock lies on the line between two points.
func Clear(from, to identity.Vec3) bool {
	line := to.Sub(from)
	for _, rock := range Rocks {
		along := rock.centre().Sub(from).Dot(line) / max(line.Dot(line), 1e-9)
		nearest := from.Add(line.Scale(min(max(along, 0), 1)))
		if nearest.Within(rock.centre(), rock.Radius) {
			return false
		}
	}
	return true
}

// Confine returns the nearest place to p where a player fits: on the field and off the rocks.
func Confine(p identity.Vec3) identity.Vec3 {
	for _, rock := range Rocks {
		away, room := p.Sub(rock.centre()), rock.Radius+PlayerRadius
		if d := away.Len(); d > 0 && d < room {
			p = rock.centre().Add(away.Scale(room / d))
		}
	}
	const x, y = HalfWidth - PlayerRadius, HalfHeight - PlayerRadius
	return identity.Vec3{X: min(max(p.X, -x), x), Y: min(max(p.Y, -y), y)}
}
