package netserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func farthestAxis(a, b identity.Vec3) float64 {
	return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.Z-b.Z))
}

func TestPositionStaysWithinAQuantum(t *testing.T) {
	for _, quantum := range []float64{1e-6, 0.01, 0.3, 50} {
		t.Run(fmt.Sprint(quantum), func(t *testing.T) {
			g, random := newGame(t, netserver.Config{Quantum: quantum}), rand.New(rand.NewPCG(3, 4))
			vector := func(size float64) identity.Vec3 {
				return identity.Vec3{X: random.Float64() - 0.5, Y: random.Float64() - 0.5, Z: random.Float64() - 0.5}.Scale(size)
			}
			alice, walkers := g.join("alice", 0), make([]*Unit, 20)
			velocities := make([]identity.Vec3, len(walkers))
			for i := range walkers {
				walkers[i] = g.spawn("walker", 0)
			}
			for tick := range 1000 {
				for i, u := range walkers {
					switch random.IntN(100) {
					case 0, 1, 2: // turn, at anything from a crawl to a flight
						velocities[i] = vector(quantum * math.Pow(10, random.Float64()*6-2))
					case 3:
						velocities[i] = identity.Vec3{}
					case 4:
						g.must(u.Teleport(vector(identity.MaxCoordinate)))
					case 5: // to be seen again in mid-stride
						u.SetVisibility(identity.ForceHidden)
					case 6:
						g.must(g.Unspawn(u), g.Spawn(u))
					case 7:
						g.must(u.SetYaw(random.Float64()))
					case 8, 9, 10, 11, 12, 13:
						u.SetVisibility(identity.DefaultVisibility)
					}
					g.must(u.SetPosition(u.Position().Add(velocities[i])))
				}
				g.Step(1)
				for i, u := range walkers {
					if u.Visibility() == identity.DefaultVisibility {
						require.LessOrEqual(t, farthestAxis(u.Position(), servertest.Copy(alice.Client, u).Position()), quantum, "walker %d in tick %d", i, tick)
					}
				}
			}
		})
	}
}

func TestSteadyWalkIsMostlySilentAndItsStopIsSent(t *testing.T) {
	g := newGame(t, netserver.Config{})
	alice, link, wolf := g.join("alice", 0), g.tap(0), g.spawn("wolf", 0)
	idle, corrections := g.idleFrame(link), 0
	for range 100 {
		g.move(wolf, wolf.Position().X+0.137)
		if len(g.frame(link)) > len(idle) {
			corrections++
		}
	}
	assert.LessOrEqual(t, corrections, 3)
	for range 5 {
		g.Step(1)
		assert.InDelta(t, wolf.Position().X, servertest.Copy(alice.Client, wolf).Position().X, 0.01)
	}
	assert.Equal(t, idle, g.frame(link))
}

func TestRotationArrivesWithinHalfADegreeOnBothPlanes(t *testing.T) {
	for name, plane := range map[string]identity.Plane{"XZ": identity.XZ, "XY": identity.XY} {
		t.Run(name, func(t *testing.T) {
			g, random := newGame(t, netserver.Config{Plane: plane}), rand.New(rand.NewPCG(5, 6))
			alice, plate := g.join("alice", 0), g.spawn("plate", 0)
			for tick := range 2000 {
				switch random.IntN(5) {
				case 0:
					g.must(plate.SetYaw(random.NormFloat64() * 10))
				case 1:
					g.must(plate.SetYaw(0))
				case 2: // a yaw given as a quaternion, seen through a fresh spawn
					g.must(plate.SetRotation(plate.Rotation()), g.Unspawn(plate), g.Spawn(plate))
				default:
					g.must(plate.SetRotation(identity.Quat{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64(), W: random.NormFloat64()}))
				}
				g.Step(1)
				held := servertest.Copy(alice.Client, plate)
				require.LessOrEqual(t, fixture.DegreesBetween(plate.Rotation(), held.Rotation()), 0.5, "tick %d", tick)
				require.Equal(t, plane, held.Plane())
			}
		})
	}
}
