package inspector_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

// opinionOf prints what the manager says of o, from the first viewpoint.
func (r *rig) opinionOf(o identity.Object) string {
	return fmt.Sprint(r.lookAt(o).Why.Viewpoints[0].Opinion)
}

func TestTheFirstRuleThatAppliesDecidesAndTheClientAgrees(t *testing.T) {
	withRig(t, interest.Distance(10), func(t *testing.T, r *rig) {
		o, conn := r.spawnAt(5, 0), r.client.Conn
		expect := func(rule, says string) {
			t.Helper()
			r.Step(1)
			why := r.lookAt(o).Why
			assert.Equal(t, rule, why.Rule)
			assert.EqualValues(t, says, why.Says)
			assert.Equal(t, says == "yes", why.Held)
			assert.Equal(t, why.Held, r.client.Sees(o))
		}
		expect("manager", "yes")
		require.NoError(t, o.SetPosition(identity.Vec3{X: 50}))
		expect("manager", "no")
		o.SetVisibility(identity.TeamOnly)
		expect("TeamOnly", "no")
		o.SetTeam(3)
		identity.Of(conn.Player()).SetTeam(3)
		expect("manager", "no")
		o.SetVisibility(identity.PinnedOnly)
		expect("PinnedOnly", "no")
		require.NoError(t, r.AddObserver(o, conn))
		expect("pinned", "yes")
		o.SetVisibility(identity.ForceShown)
		expect("ForceShown", "yes")
		o.SetVisibility(identity.ForceHidden)
		expect("ForceHidden", "no")
		require.NoError(t, r.AssignClientAuthority(o, conn))
		expect("owner", "yes")
		require.NoError(t, r.RemovePlayerForConnection(conn, netserver.DestroyPlayer))
		expect("no viewpoint", "no")
		require.NoError(t, r.SetClientNotReady(conn))
		expect("not ready", "no")
	})
	withRig(t, nil, func(t *testing.T, r *rig) {
		why := r.lookAt(r.spawnAt(5, 0)).Why
		assert.Equal(t, "no manager", why.Rule)
		assert.EqualValues(t, "yes", why.Says)
		assert.False(t, why.Held, "it was spawned after the last tick")
	})
}

func TestEachStrategyHasItsSayButAPredicateIsAskedOnlyAboutCandidates(t *testing.T) {
	onlyNear := interest.Func(func(_, o *identity.Identity) bool {
		assert.Less(t, o.Position().X, 10.0)
		return true
	})
	withRig(t, interest.Any(interest.All(interest.Distance(10), interest.Scene(), onlyNear), interest.Team()), func(t *testing.T, r *rig) {
		near, far := r.spawnAt(5, 0), r.spawnAt(50, 0)
		far.SetTeam(2)
		assert.Equal(t, "{Any yes  [{All yes  [{Distance(10) yes 5 away, and the limit is 10 []} {Scene yes in the same scene []} {Func yes  []}]} "+
			"{Team yes the object has no team []}]}", r.opinionOf(near))
		assert.Equal(t, "{Any no  [{All no  [{Distance(10) no 50 away, and the limit is 10 []} {Scene yes in the same scene []} {Func not asked  []}]} "+
			"{Team no the viewer has no team, and the object is on team 2 []}]}", r.opinionOf(far))
	})
}

func TestAGameCanNameAnyRule(t *testing.T) {
	noWall := func(_, o *identity.Identity) bool { return o.Position().X < 3 }
	sight := interest.All(interest.Distance(30), interest.Named("line of sight", interest.Func(noWall)))
	withRig(t, interest.Named("sight", sight), func(t *testing.T, r *rig) {
		behind, before, far := r.spawnAt(5, 0), r.spawnAt(2, 0), r.spawnAt(50, 0)
		assert.Equal(t, "{sight no  [{Distance(30) yes 5 away, and the limit is 30 []} {line of sight no  []}]}", r.opinionOf(behind))
		assert.Contains(t, r.opinionOf(far), "{line of sight not asked  []}")
		assert.Equal(t, []bool{false, true, false}, []bool{r.client.Sees(behind), r.client.Sees(before), r.client.Sees(far)})
	})
	for cause, manager := range map[string]interest.Manager{
		"the name is empty": interest.Named("", sight), "a strategy is nil": interest.Named("x", nil), "the size must be": interest.Named("x", interest.Distance(-1)),
	} {
		_, err := netserver.New(newSchema(t), netserver.Config{Interest: manager})
		assert.ErrorContains(t, err, cause)
	}
}

func TestAStrategyGivesTheFiguresThatDecide(t *testing.T) {
	for _, c := range []struct {
		manager       interest.Manager
		view, visible float64
		want          string
	}{
		{interest.Distance(30), 0, 5, "no 10 away, and the limit is 5, the object's own visible range"},
		{interest.Distance(3), 12, 5, "yes 10 away, and the limit is 12, the viewer's own view range"},
		{interest.Distance(30, interest.Cone(math.Pi/2)), 0, 0, "no 10 away, and the limit is 30; 90° off the viewer's facing, and the limit is 45°"},
		{interest.Distance(30, interest.Margin(2)), 0, 0, "yes 10 away, and the limit is 30 (as filed with Margin(2))"},
		{interest.SpatialHash(3), 0, 0, "no 3 cells apart, and the limit is 1"},
		{interest.SpatialHash(8), 0, 0, "yes in neighbouring cells"},
		{interest.HexGrid(3), 0, 0, "no 2 cells apart, and the limit is 1"},
		{interest.HexGrid(30), 0, 0, "yes in the same cell"},
		{interest.CrossList(9.5), 0, 0, "no 10 and 0 away along the axes, and the limit is 9.5"},
	} {
		withRig(t, c.manager, func(t *testing.T, r *rig) {
			o := r.spawnAt(10, 0)
			require.NoError(t, errors.Join(r.player.SetViewRange(c.view), o.SetVisibleRange(c.visible)))
			r.Step(1)
			assert.Equal(t, fmt.Sprintf("{%v %s []}", c.manager, c.want), r.opinionOf(o))
		})
	}
}

func TestTheViewpointThatSeesIsListedHoweverManyDoNot(t *testing.T) {
	withRig(t, interest.Distance(10), func(t *testing.T, r *rig) {
		var last *unit
		for i := range 40 {
			last = r.spawnAt(float64(100*i), 0)
			require.NoError(t, r.AddViewpoint(r.client.Conn, last))
		}
		shot := r.lookAt(r.spawnAt(3900, 3))
		assert.Equal(t, 41, shot.Conn.ViewpointCount)
		assert.EqualValues(t, "yes", shot.Why.Says)
		require.Len(t, shot.Why.Viewpoints, 17)
		assert.Equal(t, last.NetID(), shot.Why.Viewpoints[16].ID)
		assert.Equal(t, 3.0, shot.Why.Viewpoints[16].Distance)
	})
}

func (r *rig) spawnLookout(x float64) *unit {
	ward := r.spawnAt(x, 0)
	ward.SetTeam(1)
	ward.SetLookout(true)
	return ward
}

func TestSharedVisionNamesTheLookout(t *testing.T) {
	withRig(t, interest.SharedVision(interest.Distance(10)), func(t *testing.T, r *rig) {
		enemy := r.spawnAt(100, 0)
		assert.Equal(t, "{SharedVision no the viewer has no team []}", r.opinionOf(enemy))
		r.player.SetTeam(1)
		r.spawnLookout(100).SetScene("cave")
		assert.Equal(t, "{SharedVision no team 1 has no look-out in the object's scene []}", r.opinionOf(enemy))
		r.spawnLookout(0)
		ward := r.spawnLookout(80)
		assert.Equal(t, "{SharedVision yes the object is on the viewer's team []}", r.opinionOf(ward))
		assert.Equal(t, "{SharedVision no the nearest look-out is unit #5, 20 away [{Distance(10) no 20 away, and the limit is 10 []}]}", r.opinionOf(enemy))
		assert.False(t, r.client.Sees(enemy))
		r.spawnLookout(95)
		assert.Equal(t, "{SharedVision yes through the look-out unit #6, 5 away [{Distance(10) yes 5 away, and the limit is 10 []}]}", r.opinionOf(enemy))
		assert.True(t, r.client.Sees(enemy))
	})
}

func TestAnExplanationStopsAskingAtItsLimit(t *testing.T) {
	withRig(t, interest.SharedVision(interest.Distance(10)), func(t *testing.T, r *rig) {
		r.player.SetTeam(1)
		for i := range 120 {
			require.NoError(t, r.AddViewpoint(r.client.Conn, r.spawnLookout(float64(100*i))))
		}
		assert.EqualValues(t, "too many to ask", r.lookAt(r.spawnAt(-100, 0)).Why.Says)
	})
}

// A register is a stateful manager that sees the objects it has been told of.
type register map[*identity.Identity]bool

func (r *register) Update(o *identity.Identity)       { (*r)[o] = true }
func (r *register) Remove(o *identity.Identity)       { delete(*r, o) }
func (r *register) Sees(_, o *identity.Identity) bool { return (*r)[o] }

func TestAStatefulManagerIsNotAskedBeforeItsUpdate(t *testing.T) {
	withRig(t, interest.All(&register{}), func(t *testing.T, r *rig) {
		o := r.spawnAt(0, 0)
		assert.EqualValues(t, "not yet settled", r.lookAt(o).Why.Says)
		assert.Equal(t, "{All yes  [{*inspector_test.register yes  []}]}", r.opinionOf(o))
		r.player.Invalidate()
		assert.EqualValues(t, "not yet settled", r.lookAt(o).Why.Says)
	})
}

func TestAPredicateThatPanicsIsShownAsSuch(t *testing.T) {
	armed := false
	withRig(t, interest.Func(func(_, _ *identity.Identity) bool {
		if armed {
			armed = false
			panic("no walls loaded")
		}
		return true
	}), func(t *testing.T, r *rig) {
		armed = true
		assert.Equal(t, "{Func panicked no walls loaded []}", r.opinionOf(r.spawnAt(0, 0)))
	})
}
