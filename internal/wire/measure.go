package wire

// A RecordMeter is told which bytes of a record go to what.
type RecordMeter interface {
	// Header is for a record's length, address and mask.
	Header(bytes int)
	// Transform is for what a record says of the identity: nearly always its transform.
	Transform(bytes int)
	// Field returns the kind of a field, and FieldValue takes the size of its value.
	Field(index int) Kind
	FieldValue(index, bytes int)
}

// MeasureChanges divides up changes that this server has written, in either profile.
func MeasureChanges(changes []byte, current bool, m RecordMeter) {
	for r := NewReader(changes); r.More(); {
		before := len(r.rest)
		if !current {
			r.Uvarint()
			m.Header(before - len(r.rest))
			measureRecord(&r, false, m)
			continue
		}
		change := NewReader(r.Take(r.Uvarint() >> 1))
		change.Uvarint()
		m.Header(before - len(r.rest) - len(change.rest))
		measureRecord(&change, true, m)
	}
}

// MeasurePrivate divides up a record of private fields, given without its address.
func MeasurePrivate(record []byte, m RecordMeter) {
	r := NewReader(record)
	measureRecord(&r, true, m)
}

func measureRecord(r *Reader, current bool, m RecordMeter) {
	mask, firstField := r.Mask(), FirstFieldBit
	m.Header(len(mask))
	var head Head
	before := len(r.rest)
	if !current {
		head.readReleased(r, mask[0], false)
		firstField = ReleasedFirstFieldBit
	} else if head.read(r, mask[0], false); head.Extras&ExtraLead != 0 {
		r.lead()
	}
	m.Transform(before - len(r.rest))
	for i := range mask.fields(firstField) {
		before = len(r.rest)
		r.Skip(m.Field(i))
		m.FieldValue(i, before-len(r.rest))
	}
}

// Len returns how many bytes a section holds so far.
func (s *Sections) Len(tag byte) int { return len(s.byTag[tag]) }
