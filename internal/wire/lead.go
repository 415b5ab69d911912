package wire

import (
	"slices"
	"time"
)

// A Lead is how far an object is ahead of its baseline in one tick. The baseline of an object that
// its owner moves is the path to draw, which runs a little late; with the Lead it gives where the
// object is. The zero Lead is none.
type Lead struct {
	Offset [3]int32 // in quanta, each within MaxChange
	Yaw    int32    // in steps, for a baseline that has a yaw
	Tilt   Turn     // the whole rotation, if it is a quaternion
}

// An ObjectLead is a Lead, and its object's netId.
type ObjectLead struct {
	ID uint64
	Lead
}

// moveLead stands in the place of an update's MoveRule. A Lead follows, and then the update.
const moveLead = MoveStop + 1

// The orders of a Lead's Exp-Golomb codes.
const leadOrder, leadYawOrder = 3, 0

// Turned returns a baseline's rotation with the lead.
func (l *Lead) Turned(t Turn) Turn {
	switch {
	case l.Tilt.Quaternion:
		return l.Tilt
	case t.Quaternion:
		return t
	}
	return Turn{Bits: (t.Bits + uint32(l.Yaw)) % YawSteps}
}

// codes yields the lead's bits, no more than wordBits at a time.
func (l *Lead) codes(put func(code uint64, length uint)) {
	for _, offset := range &l.Offset {
		put(signed(offset, leadOrder))
	}
	if l.Tilt.Quaternion {
		put(uint64(l.Tilt.Bits)<<1|1, 33)
	} else {
		put(0, 1)
		put(signed(l.Yaw, leadYawOrder))
	}
}

// Before returns an update, which may be none, with the lead in front. It fails if that takes too many bits.
func (l *Lead) Before(update Packed) (_ Packed, ok bool) {
	if update.Len() == 0 {
		update, _ = (&Update{Move: MoveNone, Turn: TurnNone}).Pack()
	}
	p := packer{low: 1 << moveLead, length: uint(moveLead) + 1}
	l.codes(func(code uint64, length uint) { p = p.put(code, length) })
	length := update.Len()
	return p.put(update.first&(1<<wordBits-1), min(length, wordBits)).put(update.rest, max(length, wordBits)-wordBits).packed()
}

// Append appends the lead as a record has it, padded to a whole byte.
func (l *Lead) Append(b []byte) []byte {
	const room = 4*wordBits/8 + 9
	b = append(slices.Grow(b, room), 0)
	at := uint(len(b)-1) * 8
	l.codes(func(code uint64, length uint) { at = putBits(b[:cap(b)], at, code, length) })
	return b[:(at+7)/8]
}

// AppendChange appends a change that has the lead alone.
func (l *Lead) AppendChange(b []byte, alias int32) []byte {
	return EndChange(l.Append(append(BeginChange(b, alias), MaskExtras, ExtraLead)), len(b))
}

func (b *bitReader) lead() (l Lead) {
	for axis := range l.Offset {
		l.Offset[axis] = b.signed(leadOrder)
	}
	if b.bits(1) != 0 {
		l.Tilt = Turn{Bits: b.bits(32), Quaternion: true}
	} else {
		l.Yaw = b.signed(leadYawOrder)
	}
	return l
}

// leadOfUpdate reads the lead that an update may start with.
func (b *bitReader) leadOfUpdate() (l Lead, ok bool) {
	const length = uint(moveLead) + 1
	if b.peek()&(1<<length-1) != 1<<moveLead {
		return l, false
	}
	b.at += length
	return b.lead(), true
}

func (r *Reader) lead() Lead {
	b := bitReader{r: r}
	defer b.end()
	return b.lead()
}

// MoveTimesPerTick is the resolution of the time of an owner's move.
const MoveTimesPerTick = 64

// MoveTime returns the time of a move, as it travels, from the time since any fixed moment.
func MoveTime(since, tick time.Duration) uint16 {
	return uint16(Round(float64(since) / float64(tick) * MoveTimesPerTick))
}
