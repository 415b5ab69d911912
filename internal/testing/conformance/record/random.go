package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netserver"
)

// randomGames mix all that the other scenarios take one at a time.
func randomGames(n int) (games []scenario) {
	for i := range n {
		games = append(games, scenario{fmt.Sprint("random-", i), "A random game on two servers, in which both sides act.", func(c *script.Config) {
			if c.Timeline = i%2 == 1; i%3 == 2 {
				c.Extrapolation = script.MicrosOf(100 * time.Millisecond)
			}
		}, playRandom})
	}
	return games
}

// A randomGame tries random things. Many do not apply at that moment, so it ignores their errors.
type randomGame struct {
	*session
	here, there *server
	velocities  map[identity.Object]identity.Vec3
	moving      bool // a transfer is under way
}

func playRandom(s *session) {
	g := &randomGame{session: s, velocities: map[identity.Object]identity.Vec3{}}
	config := resumable
	config.Plane, config.Quantum = game.Pick(s.Rand, identity.XZ, identity.XY), game.Pick(s.Rand, 0.01, 0.001)
	start := func(name string, first identity.NetID) *server {
		config.IDs, config.Interest = netserver.IDRange{First: first, Last: first + 999}, interest.SpatialHash(12)
		config.Rates, config.SpawnsPerTick = game.Pick(s.Rand, nil, bands), game.Pick(s.Rand, 0, 0, 2)
		sv := s.serve(name, config)
		if s.IntN(2) == 0 {
			s.must(netserver.KeepHistory[identity.Object](sv.Server))
		}
		for range 5 {
			g.spawn(sv)
		}
		sv.update = func() { g.update(sv) }
		return sv
	}
	g.there = start("b", 1<<40)
	s.pass(time.Duration(s.IntN(3000)) * time.Millisecond)
	g.here = start("a", 1)
	s.setLink(game.Pick(s.Rand, goodLink, badLink))
	g.here.join(nil)
	s.must(g.here.AddPlayerForConnection(g.here.conn, g.newPlayer()))
	for range 160 {
		s.frame()
		g.actAsClient()
		g.disturb()
	}
	for g.here.update, g.there.update = nil, nil; g.moving; {
		s.frame()
	}
	s.never("disconnect")
	s.land(g.here)
}

func (g *randomGame) newPlayer() identity.Object {
	return game.Pick[identity.Object](g.Rand, new(game.Avatar), new(game.Pilot))
}

func (g *randomGame) spawn(sv *server) {
	o := game.Pick[identity.Object](g.Rand, new(game.Prop), new(game.Walker), new(game.Unit), new(game.Avatar), new(game.Pilot))
	g.scramble(o)
	g.velocities[o] = g.offset(game.Pick(g.Rand, 0, 0.1, 0.4))
	g.must(identity.Of(o).SetPosition(g.offset(14)), sv.Spawn(o))
}

func (g *randomGame) update(sv *server) {
	all := slices.Collect(netserver.Objects[identity.Object](sv.Server))
	slices.SortFunc(all, func(a, b identity.Object) int { return int(int64(id(a) - id(b))) })
	for _, o := range all {
		if v := g.velocities[o]; sv.Owner(o) == nil && identity.Of(o).Parent() == nil {
			g.walk(o, v.X, v.Y, v.Z)
		}
	}
	if len(all) > 0 && sv.conn != nil {
		for range g.IntN(3) {
			g.change(sv, game.Pick(g.Rand, all...), game.Pick(g.Rand, all...))
		}
	}
}

func (g *randomGame) change(sv *server, o, other identity.Object) {
	at, c := identity.Of(o), sv.conn
	switch n := g.IntN(40); {
	case n < 12:
		g.scramble(o)
	case n < 15:
		g.velocities[o] = g.offset(0.3)
	case n < 18:
		_ = at.SetYaw(7 * g.Float64())
	case n < 20:
		_ = at.SetRotation(g.rotation())
	case n < 22:
		_ = at.Teleport(g.offset(14))
	case n < 24:
		at.SetTeam(game.Pick[identity.Team](g.Rand, 0, 1, 1))
	case n < 26:
		g.spawn(sv)
	case n < 28 && o != c.Player():
		_ = game.Pick(g.Rand, sv.Destroy, sv.Unspawn)(o)
	case n < 30 && o != c.Player():
		at.SetFollowsOwner(g.IntN(2) == 0)
		if sv.AssignClientAuthority(o, c) != nil || g.IntN(3) == 0 {
			_ = sv.RemoveClientAuthority(o)
		}
	case n < 32 && at.Position().Sub(identity.Of(other).Position()).Len() < 4 && at.Parent() == nil:
		_ = at.SetParent(other)
	case n < 33:
		_ = at.SetParent(nil)
	case n < 38:
		_ = sv.RPC(o, game.Pick[any](g.Rand, game.Random[game.Note](g.Rand), game.Random[game.Rumour](g.Rand)))
	case n == 38 && g.IntN(2) == 0:
		_ = sv.ReplacePlayerForConnection(c, g.newPlayer(), game.Pick(g.Rand, netserver.KeepOwned, netserver.KeepUnowned, netserver.DestroyPlayer))
	case n == 39 && g.IntN(3) == 0:
		_ = sv.ChangeScene(c, game.Pick(g.Rand, "cave", "town"))
	}
}

// actAsClient acts on what the latest frame's look has shown.
func (g *randomGame) actAsClient() {
	for _, e := range g.events[len(g.events)-1] {
		if e.Name() != "object" {
			continue
		}
		switch seen, netID := e[2].(map[string]any), e[1]; {
		case seen["owned"] != true && g.IntN(50) == 0:
			g.do("command", netID, "knock", serial(len(g.steps)))
		case seen["owned"] != true || seen["type"] != "avatar":
		case g.IntN(8) == 0:
			g.do("set", netID, "Token", game.Notation(game.Random[uint64](g.Rand)))
			g.do("set", netID, "Signal", game.Notation(game.Random[game.Item](g.Rand)))
		case g.IntN(2) == 0:
			g.do("move", netID, game.Notation(game.Parse[identity.Vec3](seen["position"]).Add(g.offset(0.15))))
			g.do("yaw", netID, 6*g.Float64())
		}
	}
	switch g.IntN(12) {
	case 0, 1:
		g.steer()
	case 2:
		g.do("request", game.Pick(g.Rand, len(g.steps), game.Refused))
	case 3:
		g.do("send", game.Pick(g.Rand, "rumour", "order"), serial(len(g.steps)))
	}
}

func (g *randomGame) disturb() {
	switch n := g.IntN(200); {
	case n < 2:
		g.breakLinks(game.Pick(g.Rand, "a", "b"))
	case n < 4:
		g.pass(time.Duration(g.IntN(400_000)) * time.Microsecond)
	case n < 7 && !g.moving:
		g.moving = g.here.transferTo(g.there, g.there.name, func(err error) {
			if g.moving = false; err == nil {
				g.here, g.there = g.there, g.here
			}
		}) == nil
	}
}
