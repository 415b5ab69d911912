package netserver

import (
	"log/slog"

	"github.com/kagami/kagami/internal/objects"
)

// ChangeScene sets c not ready, tells the client the scene, and puts its player there.
// The client says when it is ready: at once, unless it is configured to wait.
func (s *Server) ChangeScene(c *Conn, scene string) error {
	if err := s.SetClientNotReady(c); err != nil {
		return err
	}
	c.scene, c.loading = scene, true
	c.peer.SendScene(scene)
	if c.player != objects.None {
		s.objects.Identity(c.player).SetScene(scene)
	}
	return nil
}

// ChangeSceneForAll is [Server.ChangeScene] for every connection, and for those to come.
func (s *Server) ChangeSceneForAll(scene string) error {
	if err := s.changeable(); err != nil {
		return err
	}
	s.scene = scene
	for _, c := range s.conns.list {
		_ = s.ChangeScene(c, scene) // fails only for one that is being kicked
	}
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
