package wire

import "encoding/binary"

// A link between two zones carries frames, and beside each the parts of objects that no client gets.

// Moved is a departure that only a link has: another zone is about to run the object.
const Moved = 3

// Settings are what a server keeps of an object for itself. The zero value is the default of each.
type Settings struct {
	Visibility                   uint8
	Lookout, Stays, FollowsOwner bool
	ViewRange, VisibleRange      float64
	Owner                        uint64 // the netId of its owner's player
	// The object's own rate, unless RateScale is 0.
	RateScale  float32
	RateLevel  uint8
	RateExempt bool
}

// An Attachment is an object's place in its family. Unlike a Link, it may name a parent that the
// receiver was not sent, since the receiver may run that itself.
type Attachment struct {
	Parent    uint64
	Local     Motion // the baseline in the parent's space, if there is a parent
	LocalTurn Turn
	// Spin stands in for the rotation, in the parent's space if there is a parent.
	Spin  Motion
	Spins bool
}

// An ObjectState replaces an object's settings or its attachment, whichever is not nil.
type ObjectState struct {
	ID         uint64
	Settings   *Settings
	Attachment *Attachment
}

// The bits of a state's first byte. Without stateAttachment it holds settings.
const (
	stateAttachment = 1 << iota
	stateSpins
)

const (
	stateLookout = 2 << iota
	stateStays
	stateFollowsOwner
	stateRanges
	stateRate
	stateExempt
)

func bitIf(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

// Append appends an ObjectState.
func (s *Settings) Append(b []byte, id uint64) []byte {
	ranges := s.ViewRange != 0 || s.VisibleRange != 0
	flags := bitIf(s.Lookout, stateLookout) | bitIf(s.Stays, stateStays) | bitIf(s.FollowsOwner, stateFollowsOwner) |
		bitIf(ranges, stateRanges) | bitIf(s.RateScale != 0, stateRate) | bitIf(s.RateExempt, stateExempt)
	b = binary.AppendUvarint(append(binary.AppendUvarint(b, id), flags, s.Visibility), s.Owner)
	if ranges {
		b = AppendFloat64(b, s.ViewRange, s.VisibleRange)
	}
	if s.RateScale != 0 {
		b = append(AppendFloat64(b, float64(s.RateScale)), s.RateLevel)
	}
	return b
}

// Append appends an ObjectState, as it stands at tick.
func (a *Attachment) Append(b []byte, id uint64, tick uint32) []byte {
	b = binary.AppendUvarint(append(binary.AppendUvarint(b, id), stateAttachment|bitIf(a.Spins, stateSpins)), a.Parent)
	if a.Parent != 0 {
		b = AppendTransform(b, &a.Local, a.LocalTurn, tick)
	}
	if a.Spins {
		b = AppendTransform(b, &a.Spin, Turn{}, tick)
	}
	return b
}

// ObjectState reads one that goes with the frame of tick. Visibilities are below the given number.
func (r *Reader) ObjectState(tick uint32, visibilities int) ObjectState {
	id, flags := r.Uvarint(), r.Byte()
	if flags&stateAttachment == 0 {
		return ObjectState{ID: id, Settings: r.settings(flags, visibilities)}
	}
	a := &Attachment{Parent: r.Uvarint(), Spins: flags&stateSpins != 0}
	if a.Parent != 0 {
		var h Head
		h.readTransform(r)
		a.Local, a.LocalTurn = h.WholeMotion(tick), h.Turn
	}
	if a.Spins {
		var h Head
		h.readTransform(r)
		a.Spin = h.WholeMotion(tick)
	}
	return ObjectState{ID: id, Attachment: a}
}

func (r *Reader) settings(flags byte, visibilities int) *Settings {
	s := &Settings{
		Lookout: flags&stateLookout != 0, Stays: flags&stateStays != 0, FollowsOwner: flags&stateFollowsOwner != 0,
		Visibility: uint8(r.Below(visibilities, "a visibility")), Owner: r.Uvarint(),
	}
	if flags&stateRanges != 0 {
		s.ViewRange, s.VisibleRange = r.Float64(), r.Float64()
	}
	if flags&stateRate != 0 {
		s.RateScale, s.RateLevel, s.RateExempt = float32(r.Float64()), uint8(r.Below(MaxLevel+1, "a rate level")), flags&stateExempt != 0
	}
	if !(s.ViewRange >= 0 && s.VisibleRange >= 0 && s.RateScale >= 0 && s.RateScale < 1e6) {
		r.Failf("the settings %+v are out of range", *s)
	}
	return s
}
