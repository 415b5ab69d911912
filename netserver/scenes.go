package netserver

import (
	"iter"
	"log/slog"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"

	"github.com/kagami/kagami/internal/objects"
)

// ChangeScene sets c not ready, tells the client the scene, and puts its player there, with
// the objects of c that are marked with SetFollowsOwner.
// The client says when it is ready: at once, unless it is configured to wait.
func (s *Server) ChangeScene(c *Conn, scene string) error {
	return s.changeScene(c, scene, func(other *Conn) bool { return other == c })
}

// changeScene takes a test for the connections that go to the scene in the same call.
func (s *Server) changeScene(c *Conn, scene string, goes func(*Conn) bool) error {
	if err := s.SetClientNotReady(c); err != nil {
		return err
	}
	c.scene, c.loading = scene, true
	c.peer.SendScene(scene)
	for _, h := range s.objects.Owned(c.id) {
		if s.travelsWithOwner(h) && !s.carriedWith(goes, h) {
			s.objects.Identity(h).SetScene(scene)
		}
	}
	return nil
}

func (s *Server) travelsWithOwner(h int32) bool {
	c := s.ownerOf(h)
	return c != nil && (c.player == h || s.objects.Entities[h].FollowsOwner)
}

// carriedWith reports whether an ancestor of an object travels with a connection that goes,
// and so takes it along still attached.
func (s *Server) carriedWith(goes func(*Conn) bool, h int32) bool {
	for e := s.objects.Entities[h].Parent(); e != nil; e = e.Parent() {
		if s.travelsWithOwner(e.Handle) && goes(s.ownerOf(e.Handle)) {
			return true
		}
	}
	return false
}

// ChangeSceneForAll is [Server.ChangeScene] for every connection, and for those to come.
func (s *Server) ChangeSceneForAll(scene string) error {
	if err := s.changeable(); err != nil {
		return err
	}
	s.scene = scene
	goes := func(c *Conn) bool { return s.checkOpen(c) == nil }
	for _, c := range s.conns.list {
		_ = s.changeScene(c, scene, goes) // fails only for one that is being kicked
	}
	return nil
}

// InScene yields the spawned objects of a scene, hidden or not. It visits no others, and no ghosts.
func (s *Server) InScene(scene string) iter.Seq[identity.Object] {
	return func(yield func(identity.Object) bool) {
		s.queries.yieldObjects(append(s.queries.handles.get(), s.objects.InScene(scene)...), func(o identity.Object) bool {
			return identity.Of(o).Scene() != scene || cast.EntityOf(o).IsGhost() || yield(o)
		})
	}
}

// DestroyScene destroys the objects of a scene. It spares those that [Server.ChangeScene] moves:
// connections' players, and what follows them. It also spares what its callbacks spawn.
func (s *Server) DestroyScene(scene string) error {
	if err := s.changeable(); err != nil {
		return err
	}
	panics.Each(s.config.Logger, slices.Clone(s.objects.InScene(scene)), func(h int32) {
		if e := s.objects.Entities[h]; e != nil && e.Scene == scene && !e.IsGhost() && !s.travelsWithOwner(h) {
			s.despawn(h, wire.Destroyed)
		}
	})
	return nil
}

// checkScenes deals with players that are in another scene than their clients, before the frames.
func (s *Server) checkScenes() {
	conns := s.conns.newPlayers
	if s.config.FollowPlayerScene {
		conns = s.conns.list
	}
	for _, c := range conns {
		if c.player == objects.None || c.reason != nil {
			continue
		}
		switch scene := s.objects.Entities[c.player].Scene; {
		case scene == c.scene:
		case s.config.FollowPlayerScene:
			_ = s.ChangeScene(c, scene) // c is open
		case c.scene != "" && s.mayLog(c, slog.LevelWarn):
			s.config.Logger.Warn("kagami: a new player is not in its client's scene: call ChangeScene, or set Config.FollowPlayerScene",
				"conn", c.id, "client", c.scene, "player", scene)
		}
	}
	clear(s.conns.newPlayers)
	s.conns.newPlayers = s.conns.newPlayers[:0]
}
