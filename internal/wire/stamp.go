package wire

import (
	"math"
	"slices"
)

// StampUnit is the number of parts into which a Stamp divides a tick.
const StampUnit = 256

// A Stamp says what a client was showing when it acted. It follows the kind of each call,
// acknowledgement and input of a session whose welcome [Welcome.WantsStamps].
type Stamp struct {
	// Held is the low bits of the last tick whose spawns and despawns the game had seen.
	Held uint16
	// Behind is how far the drawn moment was before that tick, in StampUnits.
	Behind int32
}

// WantsStamps reports whether a client of the current profile has to say what it is showing.
func (w *Welcome) WantsStamps() bool {
	return slices.ContainsFunc(w.Types, func(t TypeSpec) bool { return t.History })
}

// StampOf returns the stamp of a client that holds the objects of one tick, and draws a moment.
func StampOf(held uint64, drawn float64) Stamp {
	behind := math.Round((float64(held) - drawn) * StampUnit)
	return Stamp{uint16(held), int32(min(max(behind, math.MinInt32), math.MaxInt32))}
}

// Ticks returns what StampOf was given, taking the held tick that is nearest to now.
func (s Stamp) Ticks(now uint64) (held, drawn float64) {
	held = float64(now) + float64(int16(s.Held-uint16(now)))
	return held, held - float64(s.Behind)/StampUnit
}

// Append appends the stamp.
func (s Stamp) Append(b []byte) []byte {
	return AppendVarint(append(b, byte(s.Held), byte(s.Held>>8)), int64(s.Behind))
}

// Stamp reads a stamp.
func (r *Reader) Stamp() Stamp {
	low, high, behind := r.Byte(), r.Byte(), r.Varint()
	if behind != int64(int32(behind)) {
		r.Failf("a stamp is %d parts of a tick behind, which does not fit 32 bits", behind)
	}
	return Stamp{uint16(low) | uint16(high)<<8, int32(behind)}
}
