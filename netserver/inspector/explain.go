package inspector

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/netserver"
)

// An explanation says why a connection does or does not see an object.
type explanation struct {
	Held bool // as of the last tick
	delivery
	Rule       string // the first line of the visibility table that applies now
	Says       answer
	Viewpoints []viewpointOpinion `json:",omitempty"` // if it came to the manager: the first few, and one that sees
}

type viewpointOpinion struct {
	place
	Distance float64
	Opinion  opinion
}

func (w world) explain(manager *strategy, v *view, o identity.Object) *explanation {
	c, object, h := v.conn, identity.Of(o), cast.EntityOf(o).Handle
	why := &explanation{Held: c.Sees(o), delivery: v.seen[h]}
	switch {
	case !c.IsReady():
		why.Rule, why.Says = "not ready", no
	case !hasViewpoint(c):
		why.Rule, why.Says = "no viewpoint", no
	case w.Owner(o) == c:
		why.Rule, why.Says = "owner", yes
	case object.Visibility() == identity.ForceHidden:
		why.Rule, why.Says = "ForceHidden", no
	case object.Visibility() == identity.ForceShown:
		why.Rule, why.Says = "ForceShown", yes
	case w.Interest.Pinned(&w.Replicator.Peer(c.ID()).Observer, h):
		why.Rule, why.Says = "pinned", yes
	case object.Visibility() == identity.PinnedOnly:
		why.Rule, why.Says = "PinnedOnly", no
	case object.Visibility() == identity.TeamOnly && !onTeam(c, object.Team()):
		why.Rule, why.Says = "TeamOnly", no
	case manager.isAbsent():
		why.Rule, why.Says = "no manager", yes
	default:
		why.Rule = "manager"
		why.askViewpoints(&inquiry{objects: w.Objects, object: object}, manager, c)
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
