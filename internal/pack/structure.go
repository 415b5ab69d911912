package pack

import (
	"fmt"
	"reflect"
)

// A fieldSet has a bit for each field of a struct.
type fieldSet []uint64

func (s fieldSet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// add reports whether i is new.
func (s fieldSet) add(i int) bool {
	had := s.has(i)
	s[i/64] |= 1 << (i % 64)
	return !had
}

// structure reads a map of n entries. A key in another case counts only if its field has no exact
// one, before or after it, so such keys wait for a second pass.
func (d *decoder) structure(p *plan, v reflect.Value, n uint64) error {
	var few [8]uint64
	sets, words := few[:], len(p.fields)/64+1
	if 2*words > len(few) {
		sets = make([]uint64, 2*words)
	}
	exact, start := fieldSet(sets[:words]), d.pos
	inexact, err := d.exactKeys(p, v, n, exact)
	if err != nil || !inexact {
		return err
	}
	d.pos = start
	return d.inexactKeys(p, v, n, exact, sets[words:])
}

// exactKeys also reports whether a key that it has skipped is a field's in another case.
func (d *decoder) exactKeys(p *plan, v reflect.Value, n uint64, seen fieldSet) (inexact bool, err error) {
	for next := 0; n > 0 && err == nil; n-- {
		var name []byte
		if name, err = d.fieldName(p); err != nil {
			break
		}
		// Fields nearly always come in order, which saves the look-up.
		i, known := next, true
		if i == len(p.fields) || p.fields[i].name != string(name) {
			i, known = p.byName[string(name)]
		}
		switch {
		case known:
			next, err = i+1, d.field(p, v, i, seen)
		case d.exact:
			err = fmt.Errorf("%w %q in a %s", ErrUnknownField, name, p.typ)
		default:
			if !inexact {
				_, inexact = d.ignoringCase(p, name)
			}
			_, err = d.skipValue()
		}
	}
	return inexact, err
}

func (d *decoder) inexactKeys(p *plan, v reflect.Value, n uint64, exact, seen fieldSet) error {
	for ; n > 0; n-- {
		name, err := d.fieldName(p)
		if err != nil {
			return err
		}
		_, taken := p.byName[string(name)]
		if i, known := d.ignoringCase(p, name); known && !taken && !exact.has(i) {
			err = d.field(p, v, i, seen)
		} else {
			_, err = d.skipValue()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) fieldName(p *plan) ([]byte, error) {
	key, err := d.next()
	if err != nil {
		return nil, err
	}
	if key.kind != tokenString {
		return nil, malformed("%s where a field name of %s is wanted", key.kind, p.typ)
	}
	d.cost += costName + Cost(key.n)*costByte
	return d.payload(key), nil
}

func (d *decoder) field(p *plan, v reflect.Value, i int, seen fieldSet) (err error) {
	f := &p.fields[i]
	if !seen.add(i) {
		err = errRepeated
	} else if err = d.value(f.plan, v.FieldByIndex(f.index)); err == nil {
		return nil
	}
	d.cost += costWrap
	return fmt.Errorf("%s: %w", f.name, err)
}

func (d *decoder) ignoringCase(p *plan, name []byte) (i int, ok bool) {
	if len(name) > p.longest {
		return 0, false
	}
	var room [64]byte
	d.cost += costName + 2*Cost(len(name))*costByte
	i, ok = p.byLower[string(appendLower(room[:0], name))]
	return i, ok
}

// appendLower changes only A to Z, on which all languages and locales agree.
func appendLower(b, name []byte) []byte {
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		b = append(b, c)
	}
	return b
}
