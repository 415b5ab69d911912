package inspector

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/netserver"
)

// An explanation says why a connection does or does not see an object.
type explanation struct {
	Held       bool   // as of the last tick
	Rule       string // the first line of the visibility table that applies now
	Says       answer
	Viewpoints []viewpointOpinion // if it came to the manager: the first few, and one that sees
}

type viewpointOpinion struct {
	place
	Distance float64
	Opinion  opinion
}

func explain(srv *netserver.Server, manager *strategy, c *netserver.Conn, o identity.Object) *explanation {
	why, object := &explanation{Held: c.Sees(o)}, identity.Of(o)
	switch {
	case !c.IsReady():
		why.Rule, why.Says = "not ready", no
	case !hasViewpoint(c):
		why.Rule, why.Says = "no viewpoint", no
	case srv.Owner(o) == c:
		why.Rule, why.Says = "owner", yes
	case object.Visibility() == identity.ForceHidden:
		why.Rule, why.Says = "ForceHidden", no
	case object.Visibility() == identity.ForceShown:
		why.Rule, why.Says = "ForceShown", yes
	case pinned(srv, c, o):
		why.Rule, why.Says = "pinned", yes
	case object.Visibility() == identity.PinnedOnly:
		why.Rule, why.Says = "PinnedOnly", no
	case object.Visibility() == identity.TeamOnly && !onTeam(c, object.Team()):
		why.Rule, why.Says = "TeamOnly", no
	case manager.isAbsent():
		why.Rule, why.Says = "no manager", yes
	default:
		why.Rule = "manager"
		why.askViewpoints(&inquiry{srv: srv, object: object}, manager, c)
	}
	return why
}

func onTeam(c *netserver.Conn, team identity.Team) bool {
	return team != identity.NoTeam && c.Player() != nil && identity.Of(c.Player()).Team() == team
}

func hasViewpoint(c *netserver.Conn) bool {
	for range c.Viewpoints() {
		return true
	}
	return false
}

func (why *explanation) askViewpoints(in *inquiry, manager *strategy, c *netserver.Conn) {
	why.Says = no
	for o := range c.Viewpoints() {
		full := len(why.Viewpoints) >= maxViewpoints
		if full && why.Says == yes {
			return
		}
		viewer := identity.Of(o)
		said := in.ask(manager, viewer, true)
		why.Says = merge(yes, why.Says, said.Says)
		if !full || said.Says == yes {
			why.Viewpoints = append(why.Viewpoints, viewpointOpinion{placeOf(viewer), in.distance(viewer), said})
		}
		if said.Says == tooMany {
			return
		}
	}
}

func pinned(srv *netserver.Server, c *netserver.Conn, o identity.Object) bool {
	parts := probe.Of(srv)
	h, spawned := parts.Objects.Find(o)
	peer := parts.Replicator.Peer(c.ID())
	return spawned && peer != nil && parts.Interest.Pinned(&peer.Observer, h)
}
