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
	// SampleAll is set while entities have other baselines than their own to correct after Commit.
	SampleAll bool
	// Whole says, with SampleAll, that the last Commit set the transform anew, for every rate.
	Whole bool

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

// Commit takes the entity's state at the end of tick as sent. It returns what there is for those
// who hold it already: a record, in a buffer that the next Commit reuses, and for those who get
// it at the full rate an update. Either may be empty.
func (enc *Encoder) Commit(e *Entity, tick uint64) (record []byte, update wire.Packed) {
	if strayed, sampled := enc.observe(e, uint32(tick)); sampled {
		s := &enc.sample
		if enc.Whole = s.jumped(); enc.Whole {
			s.renew(e, &e.Baseline)
		} else if turned := s.changed&changedRotation != 0; strayed || turned {
			var u wire.Update
			u.Move, u.Turn = wire.MoveNone, wire.TurnNone
			chosen := !strayed || s.chooseMove(&u, &e.Motion)
			if turned {
				s.chooseTurn(&u, e, e.Turn, 0)
			}
			update, enc.Whole = s.apply(&u, chosen, e, &e.Baseline, 0)
		}
		if enc.values = enc.values[:0]; enc.Whole || e.dirty != 0 || s.changed&extraChanges != 0 {
			record = enc.commitRecord(e)
		}
	}
	e.changed, e.dirty, e.queued = 0, 0, false
	return record, update
}

func (enc *Encoder) commitRecord(e *Entity) []byte {
	if e.dirty != 0 {
		enc.commitFields(e, 0)
	}
	if e.changed&newborn != 0 || !enc.Whole && e.changed&extraChanges == 0 && len(enc.values) == 0 {
		return nil
	}
	enc.record = enc.appendChange(enc.record[:0], e, enc.Whole)
	return enc.record
}

// CommitFinal is Commit for an entity that is about to be despawned. It returns one new record
// for every rate, or nil. That has the whole transform if it has changed, or if asked.
func (enc *Encoder) CommitFinal(e *Entity, tick uint64, whole bool) []byte {
	enc.SampleAll = true
	if record, update := enc.Commit(e, tick); !whole && update.Len() == 0 {
		return slices.Clone(record)
	}
	return enc.appendChange(nil, e, true)
}

func (enc *Encoder) appendChange(b []byte, e *Entity, whole bool) []byte {
	start := len(b)
	b = enc.appendRecord(wire.BeginChange(b, e.Handle), e, whole, enc.sample.changed&extraChanges, nil, enc.sample.tick)
	return wire.EndChange(b, start)
}

// appendRecord appends a mask, the parts of the identity that are asked for, and the fields at hand.
func (enc *Encoder) appendRecord(b []byte, e *Entity, whole bool, extras changes, lead *wire.Lead, tick uint32) []byte {
	var head byte
	if lead != nil {
		extras |= wire.ExtraLead
	}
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
	if lead != nil {
		b = lead.Append(b)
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
	return enc.appendRecord(wire.AppendSpawnHead(b, e.ID, e.Handle, e.Type.Index, born), e, true, e.labels(), e.Lead(), uint32(tick))
}

// AppendLinkSpawn is AppendSpawn for another zone, which gets the private fields too, and no lead.
func (enc *Encoder) AppendLinkSpawn(b []byte, e *Entity, tick uint64, born bool) []byte {
	enc.clearFields()
	for i, f := range e.Type.Fields {
		enc.addField(i, e.Field(f).appendSent(enc.values, f))
	}
	return enc.appendRecord(wire.AppendSpawnHead(b, e.ID, e.Handle, e.Type.Index, born), e, true, e.labels(), nil, uint32(tick))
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
