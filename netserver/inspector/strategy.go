package inspector

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/shape"
)

// maxQuestions bounds an explanation, which might ask about every look-out for every viewpoint.
const maxQuestions = 10_000

// A strategy is a manager, taken apart.
type strategy struct {
	manager interest.Manager
	name    string
	op      shape.Op // 0 unless it has parts
	parts   []*strategy
}

func describeStrategy(m interest.Manager) *strategy {
	s := &strategy{manager: m, name: fmt.Sprintf("%T", m)}
	if named, ok := m.(fmt.Stringer); ok {
		s.name = label(named.String())
	}
	if composite, ok := m.(shape.Composite[interest.Manager]); ok {
		var parts []interest.Manager
		s.op, parts = composite.Shape()
		for _, part := range parts {
			s.parts = append(s.parts, describeStrategy(part))
		}
	}
	if named, ok := m.(shape.Renamed); ok && len(s.parts) == 1 {
		s = s.parts[0]
		s.name = label(named.GivenName())
	}
	return s
}

func (s *strategy) isAbsent() bool { return s.op == shape.All && len(s.parts) == 0 }

// findsCandidates reports whether the strategy deals with every object, whatever stands before it.
func (s *strategy) findsCandidates() bool {
	_, keyed := s.manager.(interest.Keyed)
	_, tracks := s.manager.(interest.Tracker)
	return keyed || tracks
}

// cells are the squares or the hexagons that a strategy files objects in.
type cells struct {
	Side      float64
	Hexagonal bool
}

// cells returns those of the first strategy that has any, or nil.
func (s *strategy) cells() *cells {
	switch grid := s.manager.(type) {
	case shape.Gridded:
		return &cells{Side: grid.CellSide()}
	case shape.Hexagonal:
		return &cells{Side: grid.HexSide(), Hexagonal: true}
	}
	for _, part := range s.parts {
		if found := part.cells(); found != nil {
			return found
		}
	}
	return nil
}

// An answer is yes, no, or the reason why there is neither.
type answer string

const (
	yes       answer = "yes"
	no        answer = "no"
	unsettled answer = "not yet settled"
	notAsked  answer = "not asked"
	tooMany   answer = "too many to ask"
	panicked  answer = "panicked"
)

// merge adds next to the answers so far, where one decisive answer settles the matter.
func merge(decisive, sofar, next answer) answer {
	if sofar != decisive && (next == decisive || next != yes && next != no) {
		return next
	}
	return sofar
}

// An opinion is what a strategy and its parts say of one pair.
type opinion struct {
	Name  string
	Says  answer
	Note  string    `json:",omitzero"`
	Parts []opinion `json:",omitzero"`
}

// An inquiry asks strategies who sees one object.
type inquiry struct {
	objects   *objects.Table
	object    *identity.Identity
	questions int
	touched   []bool                                 // by handle; filled on first use
	lookouts  map[identity.Team][]*identity.Identity // in the object's scene; likewise
}

// ask returns the opinion of s. needed is false once an earlier part has decided: a predicate
// may count on being spared those pairs, so it is spared them here too.
func (in *inquiry) ask(s *strategy, viewer *identity.Identity, needed bool) opinion {
	said := opinion{Name: s.name}
	switch in.questions++; {
	case in.questions > maxQuestions:
		said.Says = tooMany
	case s.op == shape.All:
		said.Says, said.Parts = in.askParts(s, viewer, needed, no, yes)
	case s.op == shape.Any:
		said.Says, said.Parts = in.askParts(s, viewer, needed, yes, no)
	case s.op == shape.SharedVision:
		in.askTeam(&said, s.parts[0], viewer.Team())
	case needed || s.findsCandidates():
		in.askManager(&said, s.manager, viewer)
	default:
		said.Says = notAsked
	}
	return said
}

func (in *inquiry) askParts(s *strategy, viewer *identity.Identity, needed bool, decisive, otherwise answer) (answer, []opinion) {
	says, parts := otherwise, make([]opinion, len(s.parts))
	for i, part := range s.parts {
		parts[i] = in.ask(part, viewer, needed && says == otherwise)
		if parts[i].Says != notAsked || says == otherwise {
			says = merge(decisive, says, parts[i].Says)
		}
	}
	return says, parts
}

func (in *inquiry) askManager(said *opinion, m interest.Manager, viewer *identity.Identity) {
	defer func() {
		if value := recover(); value != nil {
			said.Says, said.Note = panicked, label(fmt.Sprint(value))
		}
	}()
	switch _, stateful := m.(interest.Stateful); {
	case stateful && (in.awaitsUpdate(viewer) || in.awaitsUpdate(in.object)):
		said.Says, said.Note = unsettled, "one of the two has changed since the last tick"
		return
	case m.Sees(viewer, in.object):
		said.Says = yes
	default:
		said.Says = no
	}
	if explainer, ok := m.(shape.Explainer[*identity.Identity]); ok {
		said.Note = label(explainer.Explain(viewer, in.object))
	}
}

// askTeam explains a SharedVision by a look-out that sees the object, or else by the nearest.
func (in *inquiry) askTeam(said *opinion, sight *strategy, team identity.Team) {
	switch team {
	case identity.NoTeam:
		said.Says, said.Note = no, "the viewer has no team"
		return
	case in.object.Team():
		said.Says, said.Note = yes, "the object is on the viewer's team"
		return
	}
	said.Says, said.Note = no, fmt.Sprintf("team %d has no look-out in the object's scene", team)
	var witness *identity.Identity
	for _, lookout := range in.lookoutsOf(team) {
		saw := in.ask(sight, lookout, true)
		said.Says = merge(yes, said.Says, saw.Says)
		if witness == nil || saw.Says == yes || in.distance(lookout) < in.distance(witness) {
			witness, said.Parts = lookout, []opinion{saw}
		}
		if saw.Says == yes || saw.Says == tooMany {
			break
		}
	}
	if witness != nil {
		role := "the nearest look-out is"
		if said.Says == yes {
			role = "through the look-out"
		}
		said.Note = fmt.Sprintf("%s %s #%d, %.4g away", role, cast.Entity(witness).Type.Name, witness.NetID(), in.distance(witness))
	}
}

func (in *inquiry) distance(viewer *identity.Identity) float64 {
	return viewer.Position().Sub(in.object.Position()).Len()
}

func (in *inquiry) lookoutsOf(team identity.Team) []*identity.Identity {
	if in.lookouts == nil {
		in.lookouts = map[identity.Team][]*identity.Identity{}
		for _, e := range in.objects.Entities {
			if id := cast.Identity(e); e != nil && id.IsLookout() && id.Scene() == in.object.Scene() {
				in.lookouts[id.Team()] = append(in.lookouts[id.Team()], id)
			}
		}
	}
	return in.lookouts[team]
}

// awaitsUpdate reports whether id was spawned or changed after the last tick settled,
// so that a stateful manager must not be asked about it yet.
func (in *inquiry) awaitsUpdate(id *identity.Identity) bool {
	e := cast.Entity(id)
	if in.touched == nil {
		in.touched = []bool{}
		for _, h := range e.World.Touched {
			if missing := int(h) + 1 - len(in.touched); missing > 0 {
				in.touched = append(in.touched, make([]bool, missing)...)
			}
			in.touched[h] = true
		}
	}
	return int(e.Handle) < len(in.touched) && in.touched[e.Handle]
}
