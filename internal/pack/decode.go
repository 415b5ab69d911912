package pack

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Decode stores the value in b, which may come from a peer, in the zero value
// that into points at. The result never aliases b. After an error it may be
// partly filled.
//
// Beyond what [Scan] refuses for maxDepth, it refuses a value of the wrong
// kind, a number that its target cannot hold, a repeated key, a NaN key, and a
// result that would take more than about 256 KiB plus 64 bytes for each byte of
// b. Unknown struct keys are skipped, nil leaves any target zero, times are in
// UTC, and NaN and the infinities pass as they are. An integer may come as a
// float that is a whole number, and a struct's key in another case.
//
// A type that decodes itself gets scanned bytes and its panics are recovered,
// but it answers for its own ranges and memory.
//
// The error wraps [ErrMalformed] or [ErrTooDeep], unless into is at fault.
func Decode(b []byte, into any, maxDepth int) error {
	_, err := DecodeMetered(b, into, maxDepth)
	return err
}

// DecodeMetered is [Decode] that also returns what it cost, even if it fails.
func DecodeMetered(b []byte, into any, maxDepth int) (Cost, error) {
	d := decoder{reader: reader{b: b}, budget: budget{memory: baseMemory + memoryPerByte*uint64(len(b)), cost: costCall}}
	if maxDepth == FromServer {
		d.memory += relayedMemory
	}
	err := d.decode(into, maxDepth)
	if err != nil {
		d.cost += costFailure
	}
	return d.cost, err
}

func (d *decoder) decode(into any, maxDepth int) (err error) {
	v := reflect.ValueOf(into)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode into %T: it must be a pointer to a value", into)
	}
	p, err := planFor(v.Type().Elem())
	if err != nil {
		return err
	}
	tokens, err := scan(d.b, depthLimit(maxDepth))
	if d.cost += Cost(tokens)*costToken + Cost(p.typ.Size())*costByte; err != nil {
		return err
	}
	defer func() {
		if r := recover(); r != nil {
			err = malformed("decoding %s panicked: %v", p.typ, r)
		}
	}()
	return d.value(p, v.Elem())
}

// A decoder reads bytes that passed the scan, which bounds its recursion.
type decoder struct {
	reader
	budget
	exact bool // see DecodeExact
}

// passZero passes the next value if it is one byte that leaves a target of plan p zero.
func (d *decoder) passZero(p *plan) bool {
	c := d.b[d.pos]
	zero := c == msgpcode.Nil || c == msgpcode.FixedMapLow && p.form == formStruct
	if zero {
		d.pos++
	}
	return zero
}

// skipValue passes the next value, and returns how many tokens it has.
func (d *decoder) skipValue() (tokens Cost, err error) {
	for pending := uint64(1); pending > 0 && err == nil; pending-- {
		var t token
		t, err = d.next()
		pending += t.children()
		tokens++
	}
	d.cost += tokens * costToken
	return tokens, err
}

func (d *decoder) value(p *plan, v reflect.Value) error {
	if d.passZero(p) {
		return nil
	}
	d.cost += costValue
	switch p.form {
	case formPointer:
		if err := d.spend(1, p.elem.typ.Size()); err != nil {
			return err
		}
		v.Set(reflect.New(p.elem.typ))
		return d.value(p.elem, v.Elem())
	case formAny:
		x, err := d.untyped()
		if err == nil {
			v.Set(reflect.ValueOf(x))
		}
		return err
	case formMsgpack:
		return d.customMsgpack(v)
	}
	t, err := d.next()
	if err != nil {
		return err
	}
	switch {
	case t.kind == tokenMap && p.form == formStruct:
		return d.structure(p, v, t.n)
	case t.kind == tokenMap && p.form == formMap:
		return d.typedMap(p, v, t.n)
	case t.kind == tokenArray && p.form == formList:
		return d.list(p, v, t.n)
	case t.kind == tokenBool && p.form == formBool:
		v.SetBool(t.n != 0)
		return nil
	case t.kind == tokenTime && p.form == formTime:
		*v.Addr().Interface().(*time.Time) = d.instant(t)
		return nil
	case t.kind == tokenString || t.kind == tokenBinary:
		return d.text(p, v, t)
	}
	if err := setNumber(p, v, t); err != nil || !d.exact || p.form != formFloat {
		return err
	}
	return checkFloat(t, v)
}

func mismatch(t token, p *plan) error {
	return malformed("%s where %s is wanted", t.kind, p.typ)
}

func setNumber(p *plan, v reflect.Value, t token) error {
	f, numeric := t.float()
	if (p.form == formInt || p.form == formUint) && (t.kind == tokenFloat32 || t.kind == tokenFloat64) {
		if t, numeric = wholeNumber(f); !numeric {
			return malformed("the float %g where %s is wanted", f, p.typ)
		}
	}
	integer := t.kind == tokenUint || t.kind == tokenNegative
	var overflow bool
	switch {
	case p.form == formInt && integer:
		overflow = t.kind == tokenUint && t.n > math.MaxInt64 || v.OverflowInt(int64(t.n))
		v.SetInt(int64(t.n))
	case p.form == formUint && t.kind == tokenUint:
		overflow = v.OverflowUint(t.n)
		v.SetUint(t.n)
	case p.form == formFloat && numeric:
		overflow = v.OverflowFloat(f)
		v.SetFloat(f)
	default:
		return mismatch(t, p)
	}
	if overflow {
		return malformed("%g overflows %s", f, p.typ)
	}
	return nil
}

// wholeNumber returns f as an integer, if that loses nothing. JavaScript's encoders write large
// integers as floats, and Lua's may write all of them so.
func wholeNumber(f float64) (t token, ok bool) {
	switch {
	case f != math.Trunc(f) || f < math.MinInt64 || f >= 1<<64:
		return token{}, false
	case f < 0:
		return token{tokenNegative, uint64(int64(f))}, true
	}
	return token{tokenUint, uint64(f)}, true
}

// text stores a string or binary. Either serves for the other, because some
// languages have only one of them.
func (d *decoder) text(p *plan, v reflect.Value, t token) error {
	if err := d.spend(t.n, 1); err != nil {
		return err
	}
	b := d.payload(t)
	switch {
	case p.form == formString:
		v.SetString(string(b))
	case p.form == formBinary || p.form == formText:
		d.cost += costMethod + Cost(len(b))*costMethodByte
		return customBytes(p.form, v, b)
	case p.form != formBytes:
		return mismatch(t, p)
	case v.Kind() == reflect.Slice:
		v.SetBytes(bytes.Clone(b))
	case len(b) > v.Len():
		return malformed("%d bytes overflow %s", len(b), p.typ)
	default:
		copy(v.Bytes(), b)
	}
	return nil
}

func (d *decoder) list(p *plan, v reflect.Value, n uint64) error {
	switch {
	case v.Kind() == reflect.Array:
		if n > uint64(v.Len()) {
			return malformed("%d elements overflow %s", n, p.typ)
		}
	case n == 0:
		d.cost += costAllocation
		v.Set(reflect.MakeSlice(p.typ, 0, 0))
	default:
		if err := d.spend(n, p.elem.typ.Size()); err != nil {
			return err
		}
		d.cost += costAllocation // reflect allocates the slice's header too
		v.Grow(int(n))
		v.SetLen(int(n))
	}
	for i := range int(n) {
		if d.passZero(p.elem) {
			continue
		}
		if err := d.value(p.elem, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) typedMap(p *plan, v reflect.Value, n uint64) error {
	if err := d.spendOnMap(n, p.key.typ.Size()+p.elem.typ.Size()); err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(p.typ, int(n)))
	if n == 0 {
		return nil
	}
	key, elem := reflect.New(p.key.typ).Elem(), reflect.New(p.elem.typ).Elem()
	for i := range int(n) {
		key.SetZero()
		elem.SetZero()
		if err := d.value(p.key, key); err != nil {
			return err
		}
		if d.cost += Cost(p.key.typ.Size()) * costKeyByte; !usableKey(key) {
			return errKey
		}
		if err := d.value(p.elem, elem); err != nil {
			return err
		}
		if v.SetMapIndex(key, elem); v.Len() == i {
			return errRepeated
		}
	}
	return nil
}
