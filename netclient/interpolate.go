package netclient

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/jitter"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
)

// Each moving object keeps its path for as long as these settings reach back, so they are bounded.
const (
	maxMinDelay      = 10 * time.Second
	maxExtrapolation = time.Second
)

// Interpolation holds the settings of [Client.Interpolated]. Its zero value works.
type Interpolation struct {
	// Smoothness trades delay for fewer hitches. Drawing waits long enough to have been smooth in
	// this share of the last ten seconds, rounded to a tenth. The default, 0.9, ignores the worst
	// second, so a single stall leaves the delay as it was. At 1, the most, it waits for the worst.
	Smoothness float64
	// MinDelay is the least [Client.InterpolationDelay], up to 10 s. It hides stalls that come
	// without warning. After a jump, drawing waits until it has that delay again. The default is none.
	MinDelay time.Duration
	// MaxDelay is the most [Client.InterpolationDelay], as long as frames arrive in time for it.
	// By default the delay may be up to half a second more than the least that the link allows.
	MaxDelay time.Duration
	// Extrapolation is how long objects keep their last velocity when frames run out, up to 1 s.
	// A wrong guess is blended away in 0.2 s. The default is none: objects stand still.
	Extrapolation time.Duration
}

func (i *Interpolation) settle() error {
	const name = "kagami: Config.Interpolation"
	switch i.Smoothness = cmp.Or(i.Smoothness, jitter.DefaultSmoothness); {
	case !(i.Smoothness > 0 && i.Smoothness <= 1):
		return fmt.Errorf("%s.Smoothness is %v; want a fraction up to 1, or 0 for the default", name, i.Smoothness)
	case i.MinDelay < 0 || i.MinDelay > maxMinDelay:
		return fmt.Errorf("%s.MinDelay is %v; want 0 to %v", name, i.MinDelay, maxMinDelay)
	case i.MaxDelay != 0 && i.MaxDelay < i.MinDelay:
		return fmt.Errorf("%s.MaxDelay is %v, below MinDelay %v", name, i.MaxDelay, i.MinDelay)
	case i.Extrapolation < 0 || i.Extrapolation > maxExtrapolation:
		return fmt.Errorf("%s.Extrapolation is %v; want 0 to %v", name, i.Extrapolation, maxExtrapolation)
	}
	return nil
}

// Interpolated returns where to draw o, as of the last Tick: between two of the server's
// ticks, a little in the past, so that it moves smoothly at any frame rate. The delay adapts
// to the link; see [Client.InterpolationDelay] and [Interpolation]. A teleport does not slide.
// An object that the client itself moves, or no longer has, is drawn where it is. When the client
// starts or ceases to move an object, or is corrected, the difference fades out. A child is drawn on
// its parent as that is drawn.
//
// Spawns, despawns, fields and calls take effect as they arrive, unless Config.Timeline is set.
func (c *Client) Interpolated(o identity.Object) (identity.Vec3, identity.Quat) {
	r := c.find(o)
	if r == nil && cast.EntityOf(o) == nil {
		panic(fmt.Sprintf("kagami: Interpolated was given a nil object (%T): check what LocalPlayer or Spawned returned", o))
	}
	if r == nil {
		return identity.Of(o).Position(), identity.Of(o).Rotation()
	}
	s := c.session
	drawn := s.faded(r)
	if s.host != nil && r.movedLocally() {
		s.noteDrawn(r, drawn)
	}
	return drawn.Position, identity.Quat(drawn.Rotation)
}

func (r *replica) movedLocally() bool {
	return r.owned() && r.object != nil && r.bound.local.OwnerMoves
}

// drawn returns r's transform as whoever drives it has it drawn.
func (s *session) drawn(r *replica) track.Transform {
	if r.family != nil {
		return s.placeInWorld(r, s.drawnInSpace(r))
	}
	return s.drawnInSpace(r)
}

// drawnInSpace is drawn in the space of r's drawnParent.
func (s *session) drawnInSpace(r *replica) track.Transform {
	if r.predicted != nil {
		return s.drawPredicted(r.predicted)
	}
	if r.movedLocally() {
		return track.Of(s.ownPose(r), s.world.Plane)
	}
	return s.draw(r)
}

// draw returns the transform that r's track gives, with what remains of earlier guesses.
func (s *session) draw(r *replica) track.Transform {
	c, moment := &s.clock, s.momentOf(r)
	_, t := r.drawnSpace()
	known := c.known
	if r.fade != nil { // it may have begun in a frame that the clock has yet to take
		known = max(known, r.fade.notBefore)
	}
	drawn := s.transformAt(t, moment, known)
	for _, g := range slices.Backward(c.guesses) {
		if t.Teleports(g.from, min(uint64(moment), known)) {
			break
		}
		drawn = drawn.Towards(s.transformAt(t, moment, g.from), c.weight(g))
	}
	return drawn
}

// transformAt returns the transform at moment, going by the frames up to the tick known.
func (s *session) transformAt(t track.Track, moment float64, known uint64) track.Transform {
	if ahead := moment - float64(known); ahead >= 0 {
		// The baseline's own velocity is no guide: an object that steers has none.
		last := t.At(known, &s.world)
		if ahead > 0 && known > s.clock.first && !t.Teleports(known-1, known) {
			step := last.Position.Sub(t.At(known-1, &s.world).Position)
			last.Position = last.Position.Add(step.Scale(ahead))
		}
		return last
	}
	return t.Between(moment, &s.world)
}

// addKeyframe notes the baseline that the latest frame has given r, which e holds.
func (s *session) addKeyframe(r *replica, e *state.Entity, teleport bool) {
	k := track.Keyframe{Tick: s.tick, Baseline: e.Baseline, Spin: e.Spin(), Level: e.Level, Teleport: teleport}
	oldest := s.clock.oldest(s.tick)
	if r.family != nil { // a teleport ends a gap, and must be remembered for as long as that would last
		oldest -= min(oldest, track.MaxCatchUp+1)
	}
	r.track.Add(k, oldest, &s.world)
	if teleport {
		s.heardTeleport(r)
	}
}
