package aoi

import (
	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/state"
)

// AppendViewpoints appends the positions of the objects that o looks through.
func (o *Observer) AppendViewpoints(positions []state.Vec3) []state.Vec3 {
	if len(o.views) == 1 { // without the way through the view
		return append(positions, state.Vec3(o.lead.id.Position()))
	}
	for _, view := range o.views {
		positions = append(positions, state.Vec3(view.viewer.id.Position()))
	}
	return positions
}

// PrefetchViewer asks for the way to what AppendViewpoints reads.
func (o *Observer) PrefetchViewer() {
	prefetch.Line(&o.views)
	prefetch.Line(o.lead)
}

// PrefetchViewpoint follows PrefetchViewer, and asks for the first viewpoint.
func (o *Observer) PrefetchViewpoint() {
	if o.lead != nil {
		prefetch.Line(o.lead.id)
	}
}
