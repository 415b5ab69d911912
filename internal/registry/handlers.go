package registry

import (
	"fmt"
	"reflect"

	"github.com/kagami/kagami/internal/state"
)

// Handled returns the message type M that a handler is being added for.
// It panics if there is none, since the handler could never run.
func Handled[M any](c *Catalog) *Message {
	m, err := c.messages.find(reflect.TypeFor[M](), "message.Register")
	if err != nil {
		panic(err)
	}
	return m
}

// A Matcher tells which object types a handler is for.
type Matcher struct{ goType reflect.Type }

// Match returns the Matcher for T: an interface, or else a registered type, or it panics.
func Match[T any](c *Catalog) Matcher {
	m := Matcher{reflect.TypeFor[T]()}
	if m.Exact() {
		if _, err := c.Type(m.goType); err != nil {
			panic(err)
		}
	}
	return m
}

// Exact reports whether the handler names one type.
func (m Matcher) Exact() bool { return m.goType.Kind() != reflect.Interface }

// Matches reports whether the handler is for objects of t.
func (m Matcher) Matches(t *state.Type) bool { return reflect.PointerTo(t.Go).AssignableTo(m.goType) }

// PerType holds handlers by the index of each object type that they match.
type PerType[H any] [][]H

// Add appends handler to the list of each type that m matches.
func (p *PerType[H]) Add(c *Catalog, m Matcher, handler H) {
	if *p == nil {
		*p = make(PerType[H], len(c.Types))
	}
	for _, t := range c.Types {
		if m.Matches(t) {
			(*p)[t.Index] = append((*p)[t.Index], handler)
		}
	}
}

// For returns the handlers for t, in the order added.
func (p PerType[H]) For(t *state.Type) []H {
	if p == nil {
		return nil
	}
	return p[t.Index]
}

// A Dispatch holds the one handler of a message for each object type.
type Dispatch[H any] struct {
	exact, general PerType[H]
}

// Add adds a handler. It panics on a second one for an exact type.
func (d *Dispatch[H]) Add(c *Catalog, m Matcher, message *Message, handler H) {
	if !m.Exact() {
		d.general.Add(c, m, handler)
		return
	}
	if t, _ := c.Type(m.goType); len(d.exact.For(t)) > 0 {
		panic(fmt.Sprintf("kagami: %s has a handler for %s already", t.Name, message.Name))
	}
	d.exact.Add(c, m, handler)
}

// For returns the handler for exactly t, or else the first for an interface of t.
func (d *Dispatch[H]) For(t *state.Type) (handler H, ok bool) {
	handlers := d.exact.For(t)
	if len(handlers) == 0 {
		handlers = d.general.For(t)
	}
	if len(handlers) == 0 {
		return handler, false
	}
	return handlers[0], true
}
