package state

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// An Encoder writes records. Each goroutine needs its own.
type Encoder struct {
	// Errors collects the fields that could not be encoded. Observers keep their last value.
	Errors []error
	// Change is the result of the last Commit that had one.
	Change Change

	quantum, perUnit float64
	stride           float32 // how far the entity last committed had moved
	sample           sample  // of that entity
	// mask and values are the fields of the record at hand.
	mask   wire.Mask
	values []byte
	record []byte // Commit's
	arena  []byte // CommitPrivate's
}

// NewEncoder returns an Encoder for a world's quantum.
func NewEncoder(quantum float64) Encoder {
	return Encoder{quantum: quantum, perUnit: 1 / quantum, mask: wire.Mask{0}, record: make([]byte, 0, 64)}
}

// Reset frees the records that CommitPrivate has returned.
func (enc *Encoder) Reset() { enc.arena, enc.Errors = enc.arena[:0], nil }

// Private is what a tick changed in an entity's private fields: for each audience a record
// without its address, or nothing.
type Private struct{ Owner, Team []byte }

// CommitPrivate takes the private fields as sent. It precedes Commit, if HasPrivate.
func (enc *Encoder) CommitPrivate(e *Entity) Private {
	return Private{enc.commitAudience(e, wire.AccessOwner), enc.commitAudience(e, wire.AccessTeam)}
}

func (enc *Encoder) commitAudience(e *Entity, audience wire.Access) []byte {
	start := len(enc.arena)
	if enc.commitFields(e, audience); len(enc.values) > 0 && e.changed&newborn == 0 {
		enc.arena = append(enc.mask.Append(enc.arena, 0), enc.values...)
	}
	return slices.Clip(enc.arena[start:])
}

// A Change is what a tick has for those who hold an entity already.
type Change struct {
	// Record is empty for most, and is in a buffer that the next Commit reuses.
	Record []byte
	// Update is for those who get the entity at the full rate.
	Update wire.Packed
	// Whole says that Record replaces the transform, at every rate.
	Whole bool
}

// Commit takes the entity's state at the end of tick as sent, and reports whether there is
// anything to send. Then enc.Change is that.
func (enc *Encoder) Commit(e *Entity, tick uint64) bool {
	strayed := enc.observe(e, uint32(tick))
	changed := strayed || e.changed&^(changedPosition|listed) != 0 || e.dirty != 0
	enc.values = enc.values[:0]
	changed = changed && enc.commitChanges(e, strayed)
	e.changed, e.dirty, e.queued = 0, 0, false
	return changed
}

func (enc *Encoder) commitChanges(e *Entity, strayed bool) bool {
	s, c := &enc.sample, &enc.Change
	c.Record, c.Update, c.Whole = nil, wire.Packed{}, s.jumped()
	if c.Whole {
		s.renew(e, &e.Motion, &e.Turn)
	} else if turned := s.changed&changedRotation != 0; strayed || turned {
		c.Update, c.Whole = s.correct(e, &e.Motion, &e.Turn, 0, strayed, turned)
	}
	if e.dirty != 0 {
		enc.commitFields(e, 0)
	}
	if s.changed&newborn != 0 {
		return false
	}
	if c.Whole || s.changed&extraChanges != 0 || len(enc.values) > 0 {
		enc.record = enc.AppendChange(enc.record[:0], e, c.Whole)
		c.Record = enc.record
		return true
	}
	return c.Update.Len() > 0
}

// AppendChange appends the record of the entity just committed, with or without its whole transform.
func (enc *Encoder) AppendChange(b []byte, e *Entity, whole bool) []byte {
	start := len(b)
	b = enc.appendRecord(wire.BeginChange(b, e.Handle), e, whole, enc.sample.changed&extraChanges, enc.sample.tick)
	return wire.EndChange(b, start)
}

// appendRecord appends a mask, the parts of the identity that are asked for, and the fields at hand.
func (enc *Encoder) appendRecord(b []byte, e *Entity, whole bool, extras changes, tick uint32) []byte {
	var head byte
	if whole {
		head = wire.MaskTransform
	}
	if extras != 0 {
		head |= wire.MaskExtras
	}
	if b = enc.fieldMask().Append(b, head); whole {
		b = wire.AppendTransform(b, &e.Motion, e.Turn, tick)
	}
	if extras != 0 {
		b = e.appendLabels(append(b, byte(extras)), extras)
	}
	return append(b, enc.values...)
}

// fieldMask returns the mask of enc.values, which Commit empties without it.
func (enc *Encoder) fieldMask() wire.Mask {
	if len(enc.values) == 0 {
		enc.clearFields()
	}
	return enc.mask
}

func (enc *Encoder) clearFields() { enc.mask, enc.values = append(enc.mask[:0], 0), enc.values[:0] }

// addField takes the values as they are after field i, which may have added nothing.
func (enc *Encoder) addField(i int, values []byte) {
	if len(values) > len(enc.values) {
		enc.mask = enc.mask.WithField(i)
	}
	enc.values = values
}

// commitFields gathers the changed fields of one audience, and takes them as sent.
func (enc *Encoder) commitFields(e *Entity, audience wire.Access) {
	enc.clearFields()
	fields := e.Type.Fields
	for first := 0; first < len(fields); first += 32 {
		for dirty := e.dirty; dirty != 0; dirty &= dirty - 1 {
			i := first + bits.TrailingZeros32(dirty)
			if i >= len(fields) || fields[i].Audience != audience {
				continue
			}
			values, err := e.Field(fields[i]).commit(enc.values, fields[i])
			if err != nil {
				enc.Errors = append(enc.Errors, fmt.Errorf("field %s of %s %d: %w", fields[i].Name, e.Type.Name, e.ID, err))
			}
			enc.addField(i, values)
		}
	}
}

// gatherSent gathers the fields of one audience, as changes from zero to what was sent.
func (enc *Encoder) gatherSent(e *Entity, audience wire.Access) {
	enc.clearFields()
	for i, f := range e.Type.Fields {
		if f.Audience == audience {
			enc.addField(i, e.Field(f).appendSent(enc.values, f))
		}
	}
}

// AppendSpawn appends what observers share of a committed entity.
func (enc *Encoder) AppendSpawn(b []byte, e *Entity, tick uint64, born bool) []byte {
	enc.gatherSent(e, 0)
	return enc.appendRecord(wire.AppendSpawnHead(b, e.ID, e.Handle, e.Type.Index, born), e, true, e.labels(), uint32(tick))
}

// SentPrivate returns a record, without its address, that brings a newcomer to audience up from
// zero. It may be empty, and is in a buffer that the next call reuses.
func (enc *Encoder) SentPrivate(e *Entity, audience wire.Access) []byte {
	if enc.gatherSent(e, audience); len(enc.values) == 0 {
		return nil
	}
	enc.record = append(enc.mask.Append(enc.record[:0], 0), enc.values...)
	return enc.record
}

// labels returns which of the team and the scene a spawn has to tell.
func (e *Entity) labels() (set changes) {
	if e.Team != 0 {
		set |= changedTeam
	}
	if e.Scene != "" {
		set |= changedScene
	}
	return set
}

func (e *Entity) appendLabels(b []byte, set changes) []byte {
	if set&changedTeam != 0 {
		b = wire.AppendVarint(b, int64(e.Team))
	}
	if set&changedScene != 0 {
		b = wire.AppendBytes(b, e.Scene)
	}
	return b
}
