package simulation

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// An audience is a set of the private fields.
type audience uint8

const (
	everyone  audience = 0
	teamOnly  audience = 1
	ownerOnly audience = 2
)

func (a audience) includes(b audience) bool { return a&b == b }

// contents are the model of a field, as a plain slice that is never changed in place.
// A Var has one entry, and the entries of a List have no key.
type contents []entry

type entry struct{ key, value any }

func (c contents) index(key any) int {
	return slices.IndexFunc(c, func(e entry) bool { return e.key == key })
}

func (c contents) spliced(from, to int, entries ...entry) contents {
	return slices.Concat(c[:from], entries, c[to:])
}

// with adds key at the end, or replaces its value where it is.
func (c contents) with(key, value any) contents {
	if i := c.index(key); i >= 0 {
		return c.spliced(i, i+1, entry{key, value})
	}
	return c.spliced(len(c), len(c), entry{key, value})
}

func (c contents) without(key any) contents {
	if i := c.index(key); i >= 0 {
		return c.spliced(i, i+1)
	}
	return c
}

// plain returns a value that == compares as a Var does.
func plain(value any) any {
	switch v := value.(type) {
	case float64:
		return math.Float64bits(v)
	case []byte:
		return string(v)
	}
	return value
}

// A change is what a hook hears, of a Var or of a collection.
type change = identity.Edit[any, any]

type shape uint8

const (
	single shape = iota
	sequence
	keyed
)

// A field is a synced field of one object, whatever its type.
type field struct {
	shape     shape
	audience  audience
	predicted bool
	zero      contents
	read      func() contents
	// is, which only a Var has, compares it without the garbage that read makes.
	is func(value any) bool
	// edit returns what a random write leaves of before, and the call that makes that write.
	edit func(d dice, before contents) (after contents, write func())
	// scribble, which only an owner-written field has, writes a value that no other write has.
	scribble   func(serial int32) any
	hookClient func(*netclient.Client, func(change))
	hookServer func(*netserver.Server, func(change))
}

func (f *field) holds(c contents) bool {
	if f.shape == single {
		return f.is(c[0].value)
	}
	return slices.Equal(c, f.read())
}

// replay applies a hook's change, and reports whether it fits what was there.
func (f *field) replay(c contents, e change) (contents, bool) {
	at, key := 0, e.Key
	switch f.shape {
	case sequence:
		at, key = e.Key.(int), nil
	case keyed:
		if at = c.index(key); e.Op == identity.Added {
			return c.with(key, e.New), at < 0
		}
	}
	switch {
	case e.Op == identity.Added && at <= len(c):
		return c.spliced(at, at, entry{key, e.New}), true
	case at < 0 || at >= len(c) || c[at].value != e.Old:
		return c, false
	case e.Op == identity.Removed:
		return c.spliced(at, at+1), true
	}
	return c.spliced(at, at+1, entry{key, e.New}), e.Old != e.New
}

func varOf[T any](v *identity.Var[T], to audience, draw func(dice) T) field {
	var zero T
	hook := func(tell func(change)) func(old, now T) {
		return func(old, now T) { tell(change{Op: identity.Replaced, Old: plain(old), New: plain(now)}) }
	}
	return field{
		audience: to,
		zero:     contents{{value: plain(zero)}},
		read:     func() contents { return contents{{value: plain(v.Get())}} },
		is:       func(value any) bool { return plain(v.Get()) == value },
		edit: func(d dice, _ contents) (contents, func()) {
			value := draw(d)
			return contents{{value: plain(value)}}, func() { v.Set(value) }
		},
		hookClient: func(c *netclient.Client, tell func(change)) { netclient.OnChange(c, v, hook(tell)) },
		hookServer: func(s *netserver.Server, tell func(change)) { netserver.OnChange(s, v, hook(tell)) },
	}
}

func ownerWritten[T any](v *identity.Var[T], to audience, draw func(dice) T, unique func(serial int32) T) field {
	f := varOf(v, to, draw)
	f.scribble = func(serial int32) any {
		v.Set(unique(serial))
		return unique(serial)
	}
	return f
}

func collectionOf[K, V any](c identity.Collection[K, V], s shape, to audience) field {
	hook := func(tell func(change)) func(identity.Edit[K, V]) {
		return func(e identity.Edit[K, V]) { tell(change{Op: e.Op, Key: e.Key, Old: e.Old, New: e.New}) }
	}
	return field{
		shape:      s,
		audience:   to,
		hookClient: func(client *netclient.Client, tell func(change)) { netclient.OnEdit(client, c, hook(tell)) },
		hookServer: func(server *netserver.Server, tell func(change)) { netserver.OnEdit(server, c, hook(tell)) },
	}
}

func listOf[T any](l *identity.List[T], to audience, draw func(dice) T) field {
	f := collectionOf(l, sequence, to)
	f.read = func() (c contents) {
		for value := range l.Values() {
			c = append(c, entry{value: value})
		}
		return c
	}
	f.edit = func(d dice, c contents) (contents, func()) {
		value, at := draw(d), d.IntN(len(c)+1)
		e := entry{value: value}
		switch how := d.IntN(12); {
		case how == 0:
			return nil, l.Clear
		case how < 4:
			return c.spliced(at, at, e), func() { l.Insert(at, value) }
		case how < 6 || at == len(c):
			return c.spliced(len(c), len(c), e), func() { l.Append(value) }
		case how < 8:
			return c.spliced(at, at+1, e), func() { l.Set(at, value) }
		case how < 9:
			return c.spliced(at, at+1, e), func() { l.Update(at, func(item *T) { *item = value }) }
		}
		return c.spliced(at, at+1), func() { l.Delete(at) }
	}
	return f
}

func mapOf[K comparable, V any](m *identity.Map[K, V], to audience, drawKey func(dice) K, draw func(dice) V) field {
	f := collectionOf(m, keyed, to)
	f.read = func() (c contents) {
		for key := range m.All() {
			value, _ := m.Get(key)
			c = append(c, entry{key, value})
		}
		return c
	}
	f.edit = func(d dice, c contents) (contents, func()) {
		key, value := drawKey(d), draw(d)
		switch how := d.IntN(12); {
		case how == 0:
			return nil, m.Clear
		case how < 4:
			return c.without(key), func() { m.Delete(key) }
		case how < 6:
			if c.index(key) >= 0 {
				c = c.with(key, value)
			}
			return c, func() { m.Update(key, func(v *V) { *v = value }) }
		}
		return c.with(key, value), func() { m.Set(key, value) }
	}
	return f
}

func setOf[T comparable](s *identity.Set[T], to audience, draw func(dice) T) field {
	f := collectionOf(s, keyed, to)
	f.read = func() (c contents) {
		for member := range s.All() {
			if s.Has(member) {
				c = append(c, entry{member, struct{}{}})
			}
		}
		return c
	}
	f.edit = func(d dice, c contents) (contents, func()) {
		switch member, how := draw(d), d.IntN(12); {
		case how == 0:
			return nil, s.Clear
		case how < 5:
			return c.without(member), func() { s.Delete(member) }
		default:
			return c.with(member, struct{}{}), func() { s.Add(member) }
		}
	}
	return f
}
