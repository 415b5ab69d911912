package record

import (
	"strings"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

var objects = append(onTimeline(
	scenario{"sight", "Objects come into view, leave it, and are unspawned or destroyed with last changes and calls.", nil, playSight},
	scenario{"audiences", "Private fields come and go with the team and the owner.", nil, playAudiences},
	scenario{"writes", "An owner writes fields and moves. The server takes some, refuses some, and takes the object away.", nil, playWrites},
	scenario{"scenes", "The client is ready at once in each scene.", nil, func(s *session) { playScenes(s, func() {}) }},
	scenario{"scenes-manual", "The client says when it has loaded a scene.", func(c *script.Config) { c.ManualReady = true }, func(s *session) {
		playScenes(s, func() {
			s.run(0.2)
			s.never("spawn")
			s.do("loaded")
		})
	}},
),
	scenario{"values", "Every field takes values at the edges of its range, and every collection takes every edit.", nil, playValues},
	scenario{"writes-large", "Writes are split at the server's input limit, and one that is past it ends the connection.", nil, func(s *session) {
		sv, first := s.serve("a", netserver.Config{Limits: netserver.Limits{MessageBytes: 256}}), new(game.Avatar)
		second, long := spawn(sv, new(game.Avatar), 0, 0), strings.Repeat("a", 200)
		sv.join(first)
		s.must(sv.AssignClientAuthority(second, sv.conn))
		s.await("authority", id(second), true)
		s.step(script.Item{"set", id(first), "Draft", long}, script.Item{"set", id(second), "Draft", long})
		s.settle(sv)
		s.do("set", id(first), "Draft", long+long)
		s.await("disconnect", transport.ErrTooLarge)
	}},
	scenario{"players", "The player is replaced in each way.", nil, playPlayers},
	scenario{"large", "A frame comes in parts, and netIds are near 2^53.", nil, playLarge},
	scenario{"pending", "The server sends a few spawns a tick, and counts the rest.", nil, func(s *session) {
		sv := s.serve("a", netserver.Config{SpawnsPerTick: 3})
		for i := range 20 {
			spawn(sv, new(game.Walker), float64(i), 0)
		}
		sv.join(new(game.Prop))
		s.settle(sv)
	}},
	scenario{"other-schema", "The server has types, fields and messages that the client lacks, lacks others, and numbers all differently.", nil, playOtherSchema},
	scenario{"too-many-objects", "The server sends more objects than the client takes.", func(c *script.Config) { c.MaxObjects = 3 }, func(s *session) {
		sv := s.serve("a", netserver.Config{})
		sv.join(new(game.Prop))
		spawn(sv, new(game.Prop), 1, 0)
		s.await("spawn", id(spawn(sv, new(game.Prop), 2, 0)))
		spawn(sv, new(game.Prop), 3, 0)
		s.await("disconnect", transport.ErrTooLarge)
	}},
)

func playValues(s *session) {
	sv, unit := s.serve("a", netserver.Config{}), new(game.Unit)
	both := []identity.Object{unit, spawn(sv, new(game.Chest), 0, 0)}
	change := func() {
		for _, o := range both {
			for _, f := range game.Fields(o) {
				for range s.IntN(3) {
					f.Scramble(s.Rand)
				}
			}
		}
	}
	change()
	sv.join(unit)
	for range 20 {
		sv.update, s.blind = change, true
		s.run(0.12)
		sv.update = nil
		s.look()
	}
	unit.Huge.Set(0)
	unit.Long.Set(0)
	s.settle(sv)
	unit.Huge.Set(1<<64 - 1)
	unit.Long.Set(-1 << 63)
	s.await("change", id(unit), "Long", "0", "-9223372036854775808")
	s.await("change", id(unit), "Huge", "0", "18446744073709551615")
	for i := range 300 { // so many edits go as the whole list
		unit.Path.Append(int32(i))
		unit.Path.Delete(0)
	}
	s.settle(sv)
}

func playSight(s *session) {
	sv, player := s.serve("a", netserver.Config{Interest: interest.SpatialHash(10)}), new(game.Prop)
	near, far := spawn(sv, new(game.Unit), 1, 1), spawn(sv, new(game.Prop), 100, 0)
	near.Friend.Set(game.AnyRef(id(far)))
	sv.join(player)
	s.must(far.Teleport(identity.Vec3{X: 5}))
	s.await("spawn", id(far), "prop", false)
	born := spawn(sv, new(game.Prop), 2, 2)
	s.await("spawn", id(born), "prop", true)
	ids := []identity.NetID{id(near), id(far), id(born)}
	near.Name.Set("last words")
	s.must(sv.RPC(near, game.Note{Serial: 1}), sv.Destroy(near), far.SetPosition(identity.Vec3{X: 200}), sv.Unspawn(born))
	spawn(sv, new(game.Walker), 3, 3)
	s.await("change", ids[0], "Name", "", "last words")
	s.await("rpc", ids[0], "note")
	s.await("despawn", ids[0], 3)
	s.await("despawn", ids[1], 1)
	s.await("despawn", ids[2], 2)
	s.must(sv.Spawn(born), far.SetPosition(identity.Vec3{}))
	s.settle(sv)
}

func playAudiences(s *session) {
	sv, player := s.serve("a", netserver.Config{}), new(game.Prop)
	unit, pilot := spawn(sv, new(game.Unit), 1, 1), spawn(sv, new(game.Pilot), 2, 2)
	for _, secrets := range []*game.Secrets{&unit.Own, &unit.Allied} {
		secrets.Gold.Set(50)
		secrets.Bag.Append(game.Item{Count: 1}, game.Item{Count: 2})
		secrets.Debts.Set(-1, 9)
		secrets.Words.Add("open")
	}
	pilot.Bank.Set(s.rotation())
	unit.SetTeam(-2)
	pilot.SetTeam(-2)
	sv.join(player)
	player.SetTeam(-2)
	s.await("change", id(unit), "Allied.Gold", 0, 50)
	s.must(sv.AssignClientAuthority(unit, sv.conn))
	s.await("authority", id(unit), true)
	s.await("change", id(unit), "Own.Gold", 0, 50)
	unit.Own.Gold.Set(45)
	s.settle(sv)
	s.must(sv.RemoveClientAuthority(unit))
	s.await("change", id(unit), "Own.Gold", 45, 0)
	player.SetTeam(1)
	s.await("change", id(unit), "Allied.Gold", 50, 0)
	s.settle(sv)
}

func playWrites(s *session) {
	sv, avatar := s.serve("a", netserver.Config{}), new(game.Avatar)
	netserver.ValidateField(sv.Server, func(a *game.Avatar) *identity.Var[int32] { return &a.Aim },
		func(_ *netserver.Conn, _ *game.Avatar, aim int32) bool { return aim >= 0 })
	netserver.ValidateMove(sv.Server, func(_ *netserver.Conn, _ *game.Avatar, to netserver.Move) bool { return to.Position.X < 50 })
	sv.join(avatar)
	me := id(avatar)
	s.do("set", me, "Aim", 5)
	s.do("set", me, "Draft", "鏡")
	s.do("set", me, "Signal", game.Notation(game.Item{Count: -3, Maker: game.AnyRef(me)}))
	s.do("set", me, "Token", "18446744073709551615")
	s.do("set", me, "Zoom", 1.5)
	s.do("command", me, "order", serial(1)) // the writes go first
	s.await("rpc", me, "order")
	s.do("set", me, "Aim", -1)
	s.await("change", me, "Aim", -1, 5)
	for i := range 20 {
		s.do("move", me, []float64{0.2137 * float64(i), 0, -0.1113 * float64(i)})
		s.do("yaw", me, 0.1*float64(i))
		s.frame()
	}
	s.do("rotate", me, game.Notation(s.rotation()))
	s.settle(sv)
	s.do("teleport", me, []float64{-30, 1, 7.123456789})
	s.settle(sv)
	s.do("move", me, []float64{60, 0, 0})
	s.settle(sv)
	avatar.Draft.Set("the server's")
	s.must(avatar.SetPosition(identity.Vec3{Z: 3}))
	s.await("change", me, "Draft", "鏡", "the server's")
	s.must(sv.RemovePlayerForConnection(sv.conn, netserver.KeepUnowned))
	s.do("set", me, "Aim", 99) // too late
	s.await("authority", me, false)
	s.settle(sv)
}

func playScenes(s *session, load func()) {
	sv, player := s.serve("a", netserver.Config{}), new(game.Prop)
	s.must(sv.ChangeSceneForAll("town"))
	spawn(sv, new(game.Walker), 1, 1).SetScene("town")
	sv.join(nil)
	s.await("scene", "town")
	s.must(sv.AddPlayerForConnection(sv.conn, player))
	load()
	s.await("player", id(player), true)
	s.must(sv.ChangeScene(sv.conn, "cave"))
	s.await("despawn", id(player), 4)
	s.await("scene", "cave")
	load()
	s.settle(sv)
	s.must(sv.SetClientNotReady(sv.conn))
	s.await("despawn", id(player), 4)
	s.run(1.2)
	s.never("spawn")
	s.do("ready")
	s.settle(sv)
	s.must(sv.ChangeScene(sv.conn, ""), sv.SetClientNotReady(sv.conn))
	s.await("scene", "")
	s.do("ready")
	s.settle(sv)
}

func playPlayers(s *session) {
	sv := s.serve("a", netserver.Config{})
	var player identity.Object = new(game.Avatar)
	sv.join(player)
	for _, disposal := range []netserver.Disposal{netserver.KeepOwned, netserver.KeepUnowned, netserver.UnspawnPlayer, netserver.DestroyPlayer} {
		old := id(player)
		player = game.Pick[identity.Object](s.Rand, new(game.Avatar), new(game.Prop))
		s.must(sv.ReplacePlayerForConnection(sv.conn, player, disposal))
		s.await("player", old, false)
		s.await("player", id(player), true)
	}
	s.settle(sv)
}

func playLarge(s *session) {
	sv, unit := s.serve("a", netserver.Config{IDs: netserver.IDRange{First: 1<<53 - 100, Last: 1<<53 - 1}}), new(game.Unit)
	s.blind = true
	sv.join(unit)
	s.do("command", id(unit), "order", serial(1))
	s.await("rpc", id(unit), "order")
	s.must(sv.Send(sv.conn, game.Shout(strings.Repeat("鏡", 90_000))))
	s.await("message", "shout")
	gone := spawn(sv, new(game.Prop), identity.MaxCoordinate, -identity.MaxCoordinate)
	unit.Friend.Set(game.AnyRef(id(gone)))
	s.settle(sv)
	s.must(sv.Destroy(gone))
	s.await("despawn", id(gone), 3)
}

func playOtherSchema(s *session) {
	type (
		comet struct {
			identity.Identity
			Tail identity.List[string]
		}
		avatar struct {
			identity.Identity `sync:"client"`
			Mood              identity.Map[string, identity.Vec3]
			Draft             identity.Var[string] `sync:"client,owner"`
			Age               identity.Var[int64]
			Room              identity.Var[uint8]
		}
		laterNote struct {
			Extra  []map[string]float64
			Serial int32
		}
	)
	schema := message.NewSchema()
	s.must(
		identity.Register[comet](schema, "comet"), identity.Register[avatar](schema, "avatar"),
		message.Register[bool](schema, "flare"), message.Register[game.Question](schema, "question"), message.Register[laterNote](schema, "note"),
	)
	sv, player := s.serveSchema("a", schema, netserver.Config{}), new(avatar)
	netserver.HandleRequest(sv.Server, func(_ *netserver.Conn, _ game.Question, reply func(bool, error)) { reply(true, nil) })
	unknown := spawn(sv, new(comet), 0, 0)
	sv.join(player)
	sv.update = func() {
		s.walk(unknown, 0.1, 0, 0)
		unknown.Tail.Append("ice")
		player.Mood.Set("up", s.offset(1))
		player.Age.Set(player.Age.Get() + 1000)
		player.Room.Set(player.Room.Get() + 1)
	}
	s.must(sv.RPC(unknown, laterNote{}), sv.Broadcast(true), sv.Broadcast(laterNote{[]map[string]float64{{"a": 1}}, 8}))
	s.await("message", "note", note(8))
	s.do("set", id(player), "Aim", 3) // the server lacks it
	s.do("set", id(player), "Draft", "hello")
	s.do("send", "shout", "unheard of")
	s.await("failed")
	s.do("request", 1)
	s.await("unanswered", 1, "other")
	if player.Draft.Get() != "hello" {
		s.fail("the write did not arrive")
	}
}
