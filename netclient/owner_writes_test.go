package netclient_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

// tickUnheard sends what m has written and plays a tick, but leaves m's frame in flight.
func (g *game) tickUnheard(m *member) {
	m.Paused = true
	g.ok(m.Send(note{})) // a reliable call takes the writes with it
	g.Step(1)
	m.Paused = false
}

func (g *game) limitAim(most int32) {
	netserver.ValidateField(g.Server, func(h *hero) *identity.Var[int32] { return &h.Aim },
		func(_ *netserver.Conn, _ *hero, aim int32) bool { return aim <= most })
}

func TestAnOwnersWritesReachTheServerAndTheOthers(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		owner, other := g.join(), g.joinRemote()
		mine, seen := copyOf(owner, owner.hero), copyOf(other, owner.hero)
		recordChanges(owner, "aim", &mine.Aim)
		recordChanges(other, "aim", &seen.Aim)
		mine.Aim.Set(7)
		mine.Diary.Set("dear diary")
		g.ok(mine.SetPosition(identity.Vec3{X: 3}), mine.SetYaw(1))
		g.Step(1)

		for _, h := range []*hero{mine, owner.hero, seen} {
			require.EqualValues(t, 7, h.Aim.Get())
			require.Equal(t, identity.Vec3{X: 3}, h.Position())
			require.InDelta(t, 1, h.Yaw(), 0.01)
		}
		require.Equal(t, "dear diary", owner.hero.Diary.Get())
		require.Empty(t, seen.Diary.Get())
		require.Equal(t, []string{"aim 0>7"}, owner.take())
		require.Equal(t, []string{"aim 0>7"}, other.take())
	})
}

func TestACommandsHandlerSeesTheWritesMadeBeforeIt(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		var aims []int32
		netserver.HandleCommand(g.Server, func(_ *netserver.Conn, h *hero, _ knock) error {
			aims = append(aims, h.Aim.Get())
			return nil
		})
		m := g.join()
		copyOf(m, m.hero).Aim.Set(7)
		g.ok(m.Command(m.LocalPlayer(), knock{}))
		g.Step(1)
		require.Equal(t, []int32{7}, aims)
	})
}

func TestTheEchoOfAnOlderWriteDoesNotSetTheOwnerBack(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		mine := copyOf(m, m.hero)
		for i := range int32(5) { // a steady walk, so that the echo gains a velocity
			mine.Aim.Set(i)
			g.ok(mine.SetPosition(identity.Vec3{X: float64(i)}))
			g.tickUnheard(m)
		}
		mine.Aim.Set(99)
		g.ok(mine.SetPosition(identity.Vec3{X: 50}), m.Tick())
		for range 2 {
			require.EqualValues(t, 99, mine.Aim.Get())
			require.Equal(t, identity.Vec3{X: 50}, mine.Position())
			g.Step(1)
		}
		require.EqualValues(t, 99, m.hero.Aim.Get())
	})
}

func TestARejectedWriteIsSetBackAndNobodyElseSeesIt(t *testing.T) {
	g := remoteGame(t)
	g.limitAim(10)
	owner, other := g.join(), g.join()
	mine := copyOf(owner, owner.hero)
	mine.Aim.Set(5)
	g.Step(1)
	recordChanges(owner, "aim", &mine.Aim)
	recordChanges(other, "aim", &copyOf(other, owner.hero).Aim)

	mine.Aim.Set(11)
	mine.Diary.Set("not the validator's field")
	g.Step(1)
	require.EqualValues(t, 5, mine.Aim.Get())
	require.Equal(t, []string{"aim 11>5"}, owner.take())
	require.NotEmpty(t, owner.hero.Diary.Get())
	require.EqualValues(t, 1, g.Stats().RejectedWrites)

	mine.Aim.Set(6)
	g.Step(1)
	require.Equal(t, []string{"aim 5>6"}, other.take())
}

func TestARejectedMoveIsSetBack(t *testing.T) {
	g := remoteGame(t)
	var asked []netserver.Move
	netserver.ValidateMove(g.Server, func(_ *netserver.Conn, h *hero, to netserver.Move) bool {
		asked = append(asked, to)
		return to.Position.Within(h.Position(), 1)
	})
	m := g.join()
	mine := copyOf(m, m.hero)
	g.ok(mine.SetPosition(identity.Vec3{X: 1}))
	g.Step(1)
	g.ok(mine.Teleport(identity.Vec3{X: 9}))
	g.Step(1)

	require.Equal(t, identity.Vec3{X: 1}, mine.Position())
	require.Equal(t, identity.Vec3{X: 1}, m.hero.Position())
	require.Equal(t, []netserver.Move{
		{Position: identity.Vec3{X: 1}, Rotation: identity.Quat{W: 1}},
		{Position: identity.Vec3{X: 9}, Rotation: identity.Quat{W: 1}, Teleport: true},
	}, asked)
}

func TestWritesInFlightCannotUndoTheServersOwn(t *testing.T) {
	g := remoteGame(t)
	m := g.join()
	mine := copyOf(m, m.hero)
	m.hero.Aim.Set(-1)
	g.ok(m.hero.Teleport(identity.Vec3{X: -50}))
	for i := range int32(3) {
		mine.Aim.Set(i + 1)
		g.ok(mine.SetPosition(identity.Vec3{X: float64(i + 1)}))
		g.tickUnheard(m)
	}
	mine.Aim.Set(4) // not yet sent when the correction comes
	g.Step(2)
	for _, h := range []*hero{m.hero, mine} {
		require.EqualValues(t, -1, h.Aim.Get())
		require.Equal(t, identity.Vec3{X: -50}, h.Position())
	}

	mine.Aim.Set(5)
	g.ok(mine.SetPosition(identity.Vec3{X: -49}))
	g.Step(1)
	require.EqualValues(t, 5, m.hero.Aim.Get())
	require.Equal(t, identity.Vec3{X: -49}, m.hero.Position())
}

func TestAServerHookCanClampAWriteToTheValueItHad(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		netserver.OnChange(g.Server, &m.hero.Aim, func(_, now int32) { m.hero.Aim.Set(min(now, 10)) })
		for _, aim := range []int32{20, 30} {
			copyOf(m, m.hero).Aim.Set(aim)
			g.Step(1)
			require.EqualValues(t, 10, copyOf(m, m.hero).Aim.Get())
		}
	})
}

func TestAFormerOwnersWriteIsDroppedAndItsCopyFallsBack(t *testing.T) {
	g := remoteGame(t)
	old, heir, pet := g.join(), g.join(), spawnInView(g, &hero{})
	g.ok(g.AssignClientAuthority(pet, old.Conn))
	g.Step(1)
	held := copyOf(old, pet)
	held.Aim.Set(1)
	g.Step(1)

	g.ok(g.RemoveClientAuthority(pet), g.AssignClientAuthority(pet, heir.Conn))
	held.Aim.Set(2)
	g.ok(held.SetPosition(identity.Vec3{X: 2}))
	g.Step(1)
	for _, h := range []*hero{pet, held, copyOf(heir, pet)} {
		require.EqualValues(t, 1, h.Aim.Get())
		require.Zero(t, h.Position())
	}
	require.NoError(t, old.Tick())
	require.Contains(t, panicOf(func() { held.Aim.Set(3) }), "no authority")

	copyOf(heir, pet).Aim.Set(4)
	g.Step(1)
	require.EqualValues(t, 4, held.Aim.Get())
}

func TestAnOwnerCanWriteAgainAfterAChangeOfScene(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		copyOf(m, m.hero).Diary.Set("day one")
		g.Step(1)
		g.ok(g.ChangeScene(m.Conn, "cave"))
		g.Step(2)
		require.Equal(t, "day one", copyOf(m, m.hero).Diary.Get())
		copyOf(m, m.hero).Diary.Set("day two")
		g.Step(1)
		require.Equal(t, "day two", m.hero.Diary.Get())
	})
}

func TestWritingWithoutAuthorityPanicsAndNamesTheField(t *testing.T) {
	g := remoteGame(t)
	m, other := g.join(), g.join()
	mine, theirs := copyOf(m, m.hero), copyOf(m, other.hero)
	require.Contains(t, panicOf(func() { mine.Health.Set(1) }), "field Health of a hero")
	require.Contains(t, panicOf(func() { theirs.Aim.Set(1) }), "field Aim of a hero")
	require.Contains(t, panicOf(func() { _ = theirs.SetPosition(far) }), "a hero was moved")
	require.Contains(t, panicOf(func() { mine.SetTeam(1) }), "team")
	require.Zero(t, mine.Health.Get())
	require.Zero(t, theirs.Position())
}

func TestAHostsWritesAreTheServersAndPassNoValidator(t *testing.T) {
	g := newGame(t, true, netserver.Config{})
	g.limitAim(10)
	host, other := g.join(), g.joinRemote()
	host.LocalPlayer().(*hero).Aim.Set(11)
	host.LocalPlayer().(*hero).Health.Set(3)
	g.Step(1)
	require.EqualValues(t, 11, copyOf(other, host.hero).Aim.Get())
	require.EqualValues(t, 3, copyOf(other, host.hero).Health.Get())
}

func TestTheServerOverrulesAnOwnerWithTheValueThatItHas(t *testing.T) {
	g := remoteGame(t)
	m := g.join()
	mine := copyOf(m, m.hero)
	mine.Aim.Set(7)
	g.ok(mine.SetPosition(identity.Vec3{X: 3}), m.Send(note{})) // the writes are on their way

	m.hero.Aim.Set(0)
	g.ok(netserver.CorrectField(g.Server, &m.hero.Aim), g.CorrectMove(m.hero))
	g.Step(2)
	for _, h := range []*hero{mine, m.hero} {
		require.Zero(t, h.Aim.Get())
		require.Zero(t, h.Position())
	}

	mine.Aim.Set(8)
	g.Step(2)
	require.EqualValues(t, 8, m.hero.Aim.Get())
}

func TestOnlyWhatAnOwnerWritesCanBeCorrected(t *testing.T) {
	g := remoteGame(t)
	m, box := g.join(), spawnInView(g, &chest{})
	require.ErrorContains(t, netserver.CorrectField(g.Server, &m.hero.Health), "field Health of a hero is not tagged")
	require.ErrorContains(t, g.CorrectMove(box), "the Identity of a chest is not tagged")
	require.ErrorIs(t, netserver.CorrectField(g.Server, &copyOf(m, m.hero).Aim), netserver.ErrNotSpawned)
	require.ErrorIs(t, netserver.CorrectField[int32](g.Server, nil), netserver.ErrNotSpawned)
	require.ErrorIs(t, g.CorrectMove(nil), netserver.ErrNotSpawned)
	require.NoError(t, netserver.CorrectField(g.Server, &spawnInView(g, &hero{}).Aim), "with no owner there is nothing to do")
}
