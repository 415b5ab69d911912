package game

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/netclient"
)

// Catalog is the inside of the [Schema].
var Catalog = must((*registry.Registry)(Schema).Freeze())

// TypeOf returns the type of one of the schema's objects.
func TypeOf(o identity.Object) *state.Type { return must(Catalog.Type(reflect.TypeOf(o))) }

// A Field is a synced field of one object. Its values are in [Notation].
type Field struct {
	*state.FieldInfo
	Get func() any
	// Hook reports each change as the name of an event, and the arguments that follow the field's name.
	Hook func(c *netclient.Client, report func(event string, args ...any))
	// Scramble makes a random change.
	Scramble func(r *rand.Rand)
	// Set and Drawn are nil for a collection.
	Set   func(value any)
	Drawn func(c *netclient.Client, o identity.Object) any
}

// Fields returns the fields of o, as declared.
func Fields(o identity.Object) []Field {
	fields := o.(interface{ fields() []Field }).fields()
	for i, info := range TypeOf(o).Fields {
		fields[i].FieldInfo = info
	}
	return fields
}

func (b *Basics) fields() []Field { return []Field{ofVar(&b.Room), ofVar(&b.Friend)} }

func (s *Secrets) fields() []Field {
	return []Field{ofVar(&s.Gold), ofList(&s.Bag), ofMap(&s.Debts), ofSet(&s.Words)}
}

func (u *Unit) fields() []Field {
	return slices.Concat(u.Basics.fields(), []Field{
		ofVar(&u.Flag), ofVar(&u.Tiny), ofVar(&u.Short), ofVar(&u.Long), ofVar(&u.Port), ofVar(&u.Count), ofVar(&u.Huge),
		ofVar(&u.Speed), ofVar(&u.Mass), ofVar(&u.Name), ofVar(&u.Goal), ofVar(&u.Lean), ofVar(&u.Held), ofVar(&u.Blob),
		ofList(&u.Path), ofMap(&u.Stock), ofSet(&u.Badges),
	}, u.Own.fields(), u.Allied.fields(), []Field{ofList(&u.Targets)})
}

func (a *Avatar) fields() []Field {
	return append(a.Basics.fields(), ofVar(&a.Aim), ofVar(&a.Draft), ofVar(&a.Signal), ofList(&a.Bag), ofVar(&a.Token), ofVar(&a.Zoom))
}

func (p *Pilot) fields() []Field {
	return []Field{ofVar(&p.Fuel), ofVar(&p.Charge), ofVar(&p.Glow), ofVar(&p.Gaze), ofVar(&p.Bank)}
}

func (c *Chest) fields() []Field {
	return []Field{
		ofVar(&c.Keeper), ofVar(&c.All), ofVar(&c.Tint), ofVar(&c.Maybe),
		ofList(&c.Longs), ofList(&c.Points), ofMap(&c.Cells), ofMap(&c.Labels), ofSet(&c.Codes),
	}
}

func (w *Walker) fields() []Field { return []Field{ofVar(&w.Health), ofVar(&w.Name)} }

func ofVar[V any](v *identity.Var[V]) Field {
	return Field{
		Get: func() any { return Notation(v.Get()) },
		Hook: func(c *netclient.Client, report func(string, ...any)) {
			netclient.OnChange(c, v, func(old, now V) { report("change", Notation(old), Notation(now)) })
		},
		Scramble: func(r *rand.Rand) { v.Set(Random[V](r)) },
		Set:      func(value any) { v.Set(Parse[V](value)) },
		Drawn: func(c *netclient.Client, o identity.Object) any {
			return Notation(netclient.InterpolatedField(c, o, v))
		},
	}
}

func hookEdits[K, V any](collection identity.Collection[K, V]) func(*netclient.Client, func(string, ...any)) {
	return func(c *netclient.Client, report func(string, ...any)) {
		netclient.OnEdit(c, collection, func(e identity.Edit[K, V]) {
			var old, now any
			_, isSet := any(e.Old).(struct{})
			if !isSet && e.Op != identity.Added {
				old = Notation(e.Old)
			}
			if !isSet && e.Op != identity.Removed {
				now = Notation(e.New)
			}
			report("edit", int(e.Op), Notation(e.Key), old, now)
		})
	}
}

func ofList[V any](l *identity.List[V]) Field {
	return Field{
		Get:  func() any { return Notation(slices.Collect(l.Values())) },
		Hook: hookEdits(l),
		Scramble: func(r *rand.Rand) {
			switch n := r.IntN(10); {
			case n < 5 || l.Len() == 0:
				l.Insert(r.IntN(l.Len()+1), Random[V](r))
			case n < 7:
				l.Set(r.IntN(l.Len()), Random[V](r))
			case n < 9:
				l.Delete(r.IntN(l.Len()))
			default:
				l.Clear()
			}
		},
	}
}

func ofMap[K comparable, V any](m *identity.Map[K, V]) Field {
	return Field{
		Get: func() any {
			entries := []any{}
			for key, value := range m.All() {
				entries = append(entries, []any{Notation(key), Notation(value)})
			}
			return entries
		},
		Hook: hookEdits(m),
		Scramble: func(r *rand.Rand) {
			var keys []K
			for key := range m.All() {
				keys = append(keys, key)
			}
			switch n := r.IntN(10); {
			case n < 5 || m.Len() == 0:
				m.Set(Random[K](r), Random[V](r))
			case n < 7:
				m.Set(Pick(r, keys...), Random[V](r))
			case n < 9:
				m.Delete(Pick(r, keys...))
			default:
				m.Clear()
			}
		},
	}
}

func ofSet[K comparable](s *identity.Set[K]) Field {
	return Field{
		Get:  func() any { return Notation(slices.Collect(s.All())) },
		Hook: hookEdits(s),
		Scramble: func(r *rand.Rand) {
			switch n := r.IntN(10); {
			case n < 6 || s.Len() == 0:
				s.Add(Random[K](r))
			case n < 9:
				s.Delete(Pick(r, slices.Collect(s.All())...))
			default:
				s.Clear()
			}
		},
	}
}
