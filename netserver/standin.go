package netserver

import (
	"fmt"
	"log/slog"
	"net"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A standIn is the part of a Conn that stands for a client of another zone, whose command to a
// ghost has come here. What is sent to it goes to the owner of its player, wherever that is by then.
type standIn struct {
	transport.Conn // nil: it has no link, and is on none of the server's lists
	ghost.Sender
}

// standInIDs is set in the ID of every stand-in, and in no other connection's.
const standInIDs = 1 << 63

type standInAddr string

func (standInAddr) Network() string  { return "zone" }
func (a standInAddr) String() string { return string(a) }

func (in *standIn) RemoteAddr() net.Addr { return standInAddr(in.Address) }
func (*standIn) Queued() int             { return 0 }

var (
	dropNoPlayer    = drop{slog.LevelInfo, "the object is a ghost, and the client has no player that replies could reach"}
	dropNoSession   = drop{slog.LevelWarn, "the object is a ghost, and ExportSession or ImportSession is missing or has failed"}
	dropNotSent     = drop{slog.LevelWarn, "the object is a ghost, and the call is too large or too many are waiting"}
	dropPlayerIsFar = drop{slog.LevelDebug, "the client is of another zone, and its player is out of this one's range"}
)

// forwardCommand sends a command that has passed this zone's checks to the zone that runs its object.
func (c *Conn) forwardCommand(h int32, name string, body []byte) {
	s, target := c.server, c.server.objects.Entries[h].ID
	if c.player == objects.None {
		c.drop(name, target, dropNoPlayer)
		return
	}
	sender := ghost.Sender{Player: s.objects.Entries[c.player].ID, Pinned: s.interest.Pinned(&c.peer.Observer, h)}
	for _, viewpoint := range c.viewpoints[:min(len(c.viewpoints), ghost.MaxViewpoints)] {
		sender.Viewpoints = append(sender.Viewpoints, s.objects.Entries[viewpoint].ID)
	}
	if addr := c.RemoteAddr(); addr != nil {
		sender.Address = addr.String()
	}
	var err error
	if sender.Session, sender.HasSession, err = c.exportSession(); err != nil {
		c.drop(name, target, dropNoSession)
	} else if s.border.Forward(&ghost.Call{Kind: ghost.Command, Target: target, Message: name, Body: slices.Clone(body), Sender: sender}) != nil {
		c.drop(name, target, dropNotSent)
	}
}

func (host ghostHost) Deliver(h int32, call *ghost.Call) bool {
	s := host.s
	m, owner := s.catalog.MessageNamed(call.Message), s.ownerOf(h)
	switch {
	case call.Kind == ghost.Command:
		dropped := s.stats.DroppedInputs
		if m != nil {
			s.runCommand(h, wire.Call{Form: wire.FormObject, Message: uint64(m.Index), Target: call.Target, Body: call.Body}, &call.Sender)
		}
		return m != nil && s.stats.DroppedInputs == dropped
	case owner == nil:
		return false
	case call.Kind == ghost.Kick:
		code, text, err := wire.Call{Body: call.Body}.Failure()
		if err == nil {
			owner.Kick(code, string(text))
		}
		return err == nil
	}
	c, form, known := replication.Call{Audience: replication.ToPeer, Peer: &owner.peer}, wire.FormMessage, true
	if call.About != 0 {
		c.Audience, form = replication.ToObserver, wire.FormObject
		c.Object, known = s.objects.ByID(call.About)
	}
	if known = known && m != nil; known {
		s.queueReplies()
		s.replicator.Relay(c, m, form, call.Body)
	}
	return known
}

// runCommand checks a command from another zone again, and runs it. Its client may have come here since.
func (s *Server) runCommand(h int32, call wire.Call, sender *ghost.Sender) {
	name, handlers := s.catalog.Messages[call.Message].Name, &s.handlers.byMessage[call.Message].command
	c := &Conn{
		server: s, id: standInIDs | sender.Player, standIn: &standIn{Sender: *sender}, player: objects.None, ready: true,
		scene: s.objects.Entities[h].Scene, logLimit: s.logLimit,
	}
	c.link, c.input.arrived = c.standIn, s.probe.Now()
	player, present := s.objects.ByID(sender.Player)
	switch handler, ok := handlers.For(s.objects.Entries[h].Type); {
	case !ok:
		c.drop(name, call.Target, dropWrongObject)
	case !present:
		c.drop(name, call.Target, dropPlayerIsFar)
	case !handler.anyObserver:
		c.drop(name, call.Target, dropNotOwner)
	case !c.standInSees(h, sender.Pinned):
		c.drop(name, call.Target, dropNotSeen)
	case s.ownerOf(player) != nil && s.ownerOf(player).reason == nil:
		s.ownerOf(player).runForwarded(handler, h, call)
	case !c.importStandInSession():
		c.drop(name, call.Target, dropNoSession)
	default:
		c.runForwarded(handler, h, call)
	}
}

// runForwarded closes no connection for a body that it cannot decode: the client's own zone could.
func (c *Conn) runForwarded(handler commandHandler, h int32, call wire.Call) {
	s := c.server
	c.run(func() { c.report(s.catalog.Messages[call.Message], handler.run(c, s.objects.Entries[h].Object, call)) })
}

func (c *Conn) importStandInSession() bool {
	var err error
	if in := c.standIn; in.HasSession {
		c.session, err = c.server.importSession(in.Session)
	}
	return err == nil
}

func (c *Conn) standInSees(h int32, pinned bool) bool {
	s := c.server
	if pinned {
		return s.objects.Entities[h].Visibility != state.ForceHidden
	}
	seen := c.appendHeld(s.queries.handles.get())
	defer s.queries.handles.put(seen)
	return slices.Contains(seen, h)
}

// appendHeld appends what c sees. For a stand-in, that is what its viewpoints see now.
func (c *Conn) appendHeld(handles []int32) []int32 {
	if c.standIn == nil {
		return c.peer.Observer.AppendHeld(handles)
	}
	viewpoints := c.standIn.appendViewpoints(nil, c.server.objects)
	for _, h := range viewpoints {
		handles = c.server.queries.appendSeen(handles, h)
	}
	if len(viewpoints) > 1 {
		slices.Sort(handles)
		handles = slices.Compact(handles)
	}
	return handles
}

// appendViewpoints appends those that this zone has.
func (in *standIn) appendViewpoints(handles []int32, table *objects.Table) []int32 {
	for _, id := range append([]uint64{in.Player}, in.Viewpoints...) {
		if h, spawned := table.ByID(id); spawned && !slices.Contains(handles, h) {
			handles = append(handles, h)
		}
	}
	return handles
}

// isStandIn reports whether a connection that the game has passed in is a stand-in of this server.
func (s *Server) isStandIn(c *Conn) bool { return c != nil && c.standIn != nil && c.server == s }

// sendToOwnerOf sends m to the client of a player that another zone may run: as an RPC on about, unless that is nil.
func (s *Server) sendToOwnerOf(player uint64, about identity.Object, m any) error {
	call, err := &ghost.Call{Kind: ghost.ToOwner, Target: player}, s.changeable()
	if about != nil {
		_, err = s.handleOfAny(about)
	}
	if err != nil {
		return err
	}
	message, err := s.catalog.MessageOf(m)
	if err != nil {
		return err
	}
	if call.Message = message.Name; about != nil {
		call.About = uint64(identity.Of(about).NetID())
	}
	if call.Body, err = pack.Append(nil, m); err != nil {
		return fmt.Errorf("kagami: message %s: %w", message.Name, err)
	}
	return s.border.Forward(call)
}

// sendToOwnersOfGhosts sends m once to each client of another zone that owns one of some objects.
func (s *Server) sendToOwnersOfGhosts(handles []int32, m any) error {
	var players []uint64
	for _, h := range handles {
		if s.objects.Entries[h].Ghost && s.border.OwningPlayer(h) != 0 {
			players = append(players, s.border.OwningPlayer(h))
		}
	}
	slices.Sort(players)
	for _, player := range slices.Compact(players) {
		if err := s.sendToOwnerOf(player, nil, m); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) kickStandIn(code int32, text string) {
	_ = c.server.border.Forward(&ghost.Call{Kind: ghost.Kick, Target: c.standIn.Player, Body: failureBody(code, text)}) // which counts one that it drops
}
