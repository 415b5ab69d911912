package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

// recordSightings notes the units, but not the heroes, that enter and leave a connection's sight.
func (g *game) recordSightings() *diary {
	d := &diary{t: g.t}
	netserver.OnEnter(g.Server, func(c *netserver.Conn, u *Unit) { d.note("%d gains %s", c.ID(), nameOf(u)) })
	netserver.OnLeave(g.Server, func(c *netserver.Conn, u *Unit) { d.note("%d loses %s", c.ID(), nameOf(u)) })
	return d
}

func TestEnterAndLeaveFollowWhatAConnectionSees(t *testing.T) {
	eachStrategy(t, func(t *testing.T, g *game) {
		server := g.recordSightings()
		g.join("alice", 0)
		g.join("bob", far)
		wolf := g.spawn("wolf", near)
		server.heard()
		g.Step(1)
		g.move(wolf, -near)
		g.Step(1)
		server.heard("1 gains wolf")
		g.move(wolf, far)
		g.must(g.Destroy(g.spawn("spark", near)))
		g.Step(1)
		server.heardInAnyOrder("1 loses wolf", "2 gains wolf")
	})
}

func TestEveryEndOfSightIsOneLeave(t *testing.T) {
	destroyOnDisconnect := func(g *game, wolf *Unit) {
		g.OnDisconnect(func(*netserver.Conn, error) { g.must(g.Destroy(wolf)) })
	}
	for name, end := range map[string]func(g *game, p *peer, wolf *Unit){
		"destroyed":                     func(g *game, _ *peer, wolf *Unit) { g.must(g.Destroy(wolf)) },
		"not ready":                     func(g *game, p *peer, _ *Unit) { g.must(g.SetClientNotReady(p.Conn)) },
		"kicked":                        func(_ *game, p *peer, _ *Unit) { p.Conn.Kick(0, "") },
		"hung up":                       func(_ *game, p *peer, _ *Unit) { p.Close() },
		"destroyed, then hung up":       func(g *game, p *peer, wolf *Unit) { g.must(g.Destroy(wolf)); p.Close() },
		"destroyed as the client goes":  func(g *game, p *peer, wolf *Unit) { destroyOnDisconnect(g, wolf); p.Close() },
		"destroyed as the server stops": func(g *game, _ *peer, wolf *Unit) { destroyOnDisconnect(g, wolf); g.must(g.Do(g.Close)) },
	} {
		t.Run(name, func(t *testing.T) {
			eachStrategy(t, func(t *testing.T, g *game) {
				server := g.recordSightings()
				end(g, g.join("alice", 0), g.show("wolf"))
				g.Step(1)
				server.heard("1 gains wolf", "1 loses wolf")
				g.Close()
				server.heard()
			})
		})
	}
}

func TestWhatEnterChangesGoesOutInTheNextTick(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	netserver.OnEnter(g.Server, func(c *netserver.Conn, u *Unit) {
		assert.True(t, c.Sees(u))
		u.Mood.Set("awake")
	})
	g.spawn("wolf", near)
	g.Step(1)
	alice.heard("spawn wolf")
	g.Step(1)
	alice.heard("wolf mood >awake")
}

func (g *game) watchHeroes(eye identity.Object) (d *diary, stop func()) {
	d = &diary{t: g.t}
	stop, err := netserver.Watch(g.Server, eye, func(h *Hero) { d.note("enter %s", nameOf(h)) }, func(h *Hero) { d.note("leave %s", nameOf(h)) })
	g.must(err)
	return d, stop
}

func TestWatcherWakesWhenAPlayerComesNear(t *testing.T) {
	eachStrategy(t, func(t *testing.T, g *game) {
		dragon := g.spawn("dragon", far)
		lair, _ := g.watchHeroes(dragon)
		alice := g.join("alice", 0)
		lair.heard()
		for _, step := range []struct {
			change func()
			event  string
		}{
			{func() { g.move(alice.hero, far) }, "enter alice"},
			{func() { alice.hero.SetVisibility(identity.ForceHidden) }, "leave alice"},
			{func() { alice.hero.SetVisibility(identity.DefaultVisibility) }, "enter alice"},
			{func() { g.move(dragon, 0) }, "leave alice"},
		} {
			step.change()
			g.Step(2)
			lair.heard(step.event)
		}
		assert.Empty(t, g.observersOf(dragon), "a watcher is no connection")
	})
}

func TestEndOfAWatchLosesAllInSightOnce(t *testing.T) {
	for name, end := range map[string]func(g *game, eye *Unit, stop func()){
		"stopped":       func(_ *game, _ *Unit, stop func()) { stop(); stop() },
		"eye destroyed": func(g *game, eye *Unit, _ func()) { g.must(g.Destroy(eye)) },
		"shutdown":      func(g *game, _ *Unit, _ func()) { g.must(g.Do(g.Close)) },
	} {
		t.Run(name, func(t *testing.T) {
			eachStrategy(t, func(t *testing.T, g *game) {
				dragon := g.spawn("dragon", 0)
				lair, stop := g.watchHeroes(dragon)
				g.join("alice", near)
				end(g, dragon, stop)
				g.Step(1)
				lair.heard("enter alice", "leave alice")
				stop()
				g.Close()
				lair.heard()
			})
		})
	}
}

func TestWatchTakesNilCallbacks(t *testing.T) {
	g, left := gridGame(t), 0
	dragon := g.spawn("dragon", 0)
	stopOne, err := netserver.Watch(g.Server, dragon, nil, func(*Unit) { left++ })
	g.must(err)
	stopOther, err := netserver.Watch[*Unit](g.Server, dragon, nil, nil)
	g.must(err)
	g.Step(1)
	stopOne()
	stopOther()
	g.Step(1)
	assert.Equal(t, 1, left)
}
