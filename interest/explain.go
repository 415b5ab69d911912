package interest

import (
	"fmt"
	"math"
	"strconv"

	"github.com/kagami/kagami/identity"
)

// The built-in strategies are shape.Explainers: each tells the inspector what its answer rests on.

func (d *distance) Explain(viewer, object *identity.Identity) string {
	way, view, visible := d.filed.at(object).Sub(d.filed.at(viewer)), viewer.ViewRange(), object.VisibleRange()
	text := fmt.Sprintf("%s away, and the limit is %s", figure(way.Len()), figure(d.radius(view, visible)))
	switch {
	case visible > view:
		text += ", the object's own visible range"
	case view > 0:
		text += ", the viewer's own view range"
	}
	if d.narrow() && way.Len() > 0 {
		const degrees = 180 / math.Pi
		off := math.Acos(min(max(way.Dot(viewer.Facing())/way.Len(), -1), 1))
		text += fmt.Sprintf("; %s° off the viewer's facing, and the limit is %s°", figure(off*degrees), figure(d.cone/2*degrees))
	}
	return text + d.marginNote()
}

func (g *grid) Explain(viewer, object *identity.Identity) string {
	a, b, up := g.cell(viewer)
	otherA, otherB, otherUp := g.cell(object)
	return cellsApart(max(a-otherA, otherA-a, b-otherB, otherB-b, up-otherUp, otherUp-up)) + g.marginNote()
}

func (g *hexGrid) Explain(viewer, object *identity.Identity) string {
	return cellsApart(g.steps(viewer, object)) + g.marginNote()
}

func cellsApart(steps int64) string {
	switch steps {
	case 0:
		return "in the same cell"
	case 1:
		return "in neighbouring cells"
	}
	return fmt.Sprintf("%d cells apart, and the limit is 1", steps)
}

func (c *crossList) Explain(viewer, object *identity.Identity) string {
	from, to := c.pointOf(viewer), c.pointOf(object)
	return fmt.Sprintf("%s and %s away along the axes, and the limit is %s",
		figure(math.Abs(to[0]-from[0])), figure(math.Abs(to[1]-from[1])), figure(c.size)) + c.marginNote()
}

func (scene) Explain(viewer, object *identity.Identity) string {
	if viewer.Scene() == object.Scene() {
		return "in the same scene"
	}
	return fmt.Sprintf("the viewer is in %.60q, and the object in %.60q", viewer.Scene(), object.Scene())
}

func (team) Explain(viewer, object *identity.Identity) string {
	switch {
	case object.Team() == identity.NoTeam:
		return "the object has no team"
	case viewer.Team() == identity.NoTeam:
		return fmt.Sprintf("the viewer has no team, and the object is on team %d", object.Team())
	}
	return fmt.Sprintf("the viewer is on team %d, and the object on team %d", viewer.Team(), object.Team())
}

func (s *spatial) marginNote() string {
	if s.margin == 0 {
		return ""
	}
	return fmt.Sprintf(" (as filed with Margin(%v))", s.margin)
}

// figure rounds to a thousandth, the least size of a strategy.
func figure(x float64) string {
	return strconv.FormatFloat(math.Round(x/minSize)/(1/minSize), 'f', -1, 64)
}
