package identity_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestIdentityThroughItsLife(t *testing.T) {
	o := &Holder[number]{}
	assert.False(t, o.IsSpawned())
	assert.Zero(t, o.NetID())
	assert.Nil(t, o.Object())
	assert.Equal(t, identity.Quat{W: 1}, o.Rotation())
	o.Field.Set(3)

	s := newStage(t, o)
	assert.True(t, o.IsSpawned())
	assert.Same(t, o, identity.Of(o).Object())

	require.NoError(t, s.Destroy(o))
	assert.False(t, o.IsSpawned())
	assert.Equal(t, identity.NetID(1), o.NetID())
	assert.Equal(t, 3, o.Field.Get())
}

func TestBadNumberIsNamedAndChangesNothing(t *testing.T) {
	o := &Holder[int]{}
	s := newStage(t, o)
	c, at := s.Join(), identity.Vec3{X: identity.MaxCoordinate, Y: -identity.MaxCoordinate, Z: 1}
	for _, err := range []error{o.SetPosition(at), o.SetYaw(1), o.SetViewRange(2), o.SetVisibleRange(3)} {
		require.NoError(t, err)
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1.1 * identity.MaxCoordinate} {
		for _, p := range []identity.Vec3{{X: bad}, {Y: bad}, {Z: bad}} {
			assert.ErrorContains(t, o.SetPosition(p), fmt.Sprint("position ", p))
			assert.ErrorContains(t, o.Teleport(p), fmt.Sprint("position ", p))
		}
		assert.ErrorContains(t, o.SetYaw(bad), fmt.Sprint("yaw ", bad))
		assert.ErrorContains(t, o.SetRotation(identity.Quat{X: bad, W: 1}), fmt.Sprint(bad))
	}
	assert.ErrorContains(t, o.SetRotation(identity.Quat{}), "a length")
	for _, bad := range []float64{math.NaN(), -1} {
		assert.ErrorContains(t, o.SetViewRange(bad), fmt.Sprint("view range ", bad))
		assert.ErrorContains(t, o.SetVisibleRange(bad), fmt.Sprint("visible range ", bad))
	}
	assert.PanicsWithValue(t, "kagami: visibility 5 is not DefaultVisibility, ForceHidden, ForceShown, TeamOnly or PinnedOnly", func() { o.SetVisibility(5) })

	s.Step(1)
	assert.Equal(t, at, o.Position())
	assert.Equal(t, at, servertest.Copy(c, o).Position())
	assert.Equal(t, []float64{1, 2, 3}, []float64{o.Yaw(), o.ViewRange(), o.VisibleRange()})
	assert.Equal(t, identity.DefaultVisibility, o.Visibility())
}

func TestServerSettingsStayOnTheServer(t *testing.T) {
	o := &Holder[int]{}
	setters := map[string]func(*identity.Identity){
		"scene":               func(i *identity.Identity) { i.SetScene("cave") },
		"team":                func(i *identity.Identity) { i.SetTeam(-4) },
		"visibility":          func(i *identity.Identity) { i.SetVisibility(identity.ForceShown) },
		"view range":          func(i *identity.Identity) { require.NoError(t, i.SetViewRange(1)) },
		"visible range":       func(i *identity.Identity) { require.NoError(t, i.SetVisibleRange(2)) },
		"look-out flag":       func(i *identity.Identity) { i.SetLookout(true) },
		"follows-owner flag":  func(i *identity.Identity) { i.SetFollowsOwner(true) },
		"outlives-owner flag": func(i *identity.Identity) { i.SetOutlivesOwner(true) },
	}
	for _, set := range setters {
		set(&o.Identity)
	}
	held := servertest.Copy(newStage(t, o).Join(), o)
	for name, set := range setters {
		assert.PanicsWithValue(t, "kagami: the "+name+" of a subject was set on a client: only the server sets it, so send a command", func() { set(&held.Identity) })
	}
	settings := func(i *identity.Identity) string {
		return fmt.Sprint(i.Scene(), " ", i.Team(), i.Visibility() == identity.ForceShown, i.ViewRange(), i.VisibleRange(), i.IsLookout(), i.OutlivesOwner(), i.FollowsOwner())
	}
	assert.Equal(t, "cave -4 true 1 2 true true true", settings(&o.Identity))
	assert.Equal(t, "cave -4 false 0 0 false false false", settings(&held.Identity))
}

func assertNear(t *testing.T, want, got identity.Vec3) {
	t.Helper()
	assert.InDelta(t, 0, want.Sub(got).Len(), 1e-9, "want %v, got %v", want, got)
}

func TestYawFollowsTheServersPlane(t *testing.T) {
	const half = math.Sqrt2 / 2
	for name, c := range map[string]struct {
		plane            identity.Plane
		ahead, turned    identity.Vec3
		quarter, pitched identity.Quat
		up               identity.Vec3
		ground           [2]float64
	}{
		"XZ": {identity.XZ, identity.Vec3{Z: 1}, identity.Vec3{X: 1}, identity.Quat{Y: half, W: half}, identity.Quat{X: -1, W: 1}, identity.Vec3{Y: 1}, [2]float64{1, 3}},
		"XY": {identity.XY, identity.Vec3{X: 1}, identity.Vec3{Y: 1}, identity.Quat{Z: half, W: half}, identity.Quat{Y: -1, W: 1}, identity.Vec3{Z: 1}, [2]float64{1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			schema, o := message.NewSchema(), &Plain{}
			require.NoError(t, identity.Register[Plain](schema, "plain"))
			require.NoError(t, o.SetYaw(math.Pi/2), "set before the object knows its plane")
			require.NoError(t, servertest.New(t, schema, netserver.Config{Plane: c.plane}).Spawn(o))
			assertNear(t, c.turned, o.Facing())
			q := o.Rotation()
			assert.InDeltaSlice(t, []float64{c.quarter.X, c.quarter.Y, c.quarter.Z, c.quarter.W}, []float64{q.X, q.Y, q.Z, q.W}, 1e-9)

			require.NoError(t, o.SetYaw(0))
			assertNear(t, c.ahead, o.Facing())
			require.NoError(t, o.SetRotation(c.quarter))
			assert.InDelta(t, math.Pi/2, o.Yaw(), 1e-9)
			require.NoError(t, o.SetRotation(c.pitched), "normalised on the way in")
			assertNear(t, c.up, o.Facing())

			a, b := o.Plane().Ground(identity.Vec3{X: 1, Y: 2, Z: 3})
			assert.Equal(t, c.ground, [2]float64{a, b})
		})
	}
}

func TestVectorArithmetic(t *testing.T) {
	v, w := identity.Vec3{X: 2, Y: 3, Z: 6}, identity.Vec3{X: 1, Y: -1, Z: 2}
	assert.Equal(t, identity.Vec3{X: 3, Y: 2, Z: 8}, v.Add(w))
	assert.Equal(t, identity.Vec3{X: 1, Y: 4, Z: 4}, v.Sub(w))
	assert.Equal(t, identity.Vec3{X: -4, Y: -6, Z: -12}, v.Scale(-2))
	assert.Equal(t, 11.0, v.Dot(w))
	assert.Equal(t, 7.0, v.Len())
	assert.True(t, v.Add(w).Within(w, 7))
	assert.False(t, v.Add(w).Within(w, 6.999))
}
