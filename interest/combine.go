package interest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/shape"
)

// All sees what every part sees, and keeps their speed: the keys of the parts narrow the
// candidates together, and the other parts are asked, in order, only about those.
func All(parts ...Manager) Manager { return &combined{shape.All, slices.Clone(parts)} }

// Any sees what at least one part sees. Each part finds its own candidates.
func Any(parts ...Manager) Manager { return &combined{shape.Any, slices.Clone(parts)} }

type combined struct {
	op    shape.Op
	parts []Manager
}

func (c *combined) Sees(viewer, object *identity.Identity) bool {
	decisive := c.op == shape.Any
	for _, part := range c.parts {
		if part.Sees(viewer, object) == decisive {
			return decisive
		}
	}
	return !decisive
}

func (c *combined) Shape() (shape.Op, []Manager) { return c.op, c.parts }

func (c *combined) String() string {
	if c.op == shape.All {
		return "All"
	}
	return "Any"
}

// Named is m under another name, which the inspector shows when it explains who sees what.
// It sees what m sees, at the same cost.
func Named(name string, m Manager) Manager { return &named{combined{shape.All, []Manager{m}}, name} }

type named struct {
	combined
	name string
}

func (n *named) String() string    { return n.name }
func (n *named) GivenName() string { return n.name }

func (n *named) Validate() error {
	if n.name == "" {
		return errors.New("interest.Named: the name is empty")
	}
	return nil
}

// Func sees what sees says. That can depend on anything, so it is asked about each candidate
// pair every tick. Put it in an [All] with a keyed strategy, or every object is a candidate.
func Func(sees func(viewer, object *identity.Identity) bool) Manager { return FuncWith(Traits{}, sees) }

// FuncWith is [Func] with traits that let the server ask less often, or on several goroutines.
func FuncWith(traits Traits, sees func(viewer, object *identity.Identity) bool) Manager {
	return &predicate{sees, traits}
}

type predicate struct {
	sees   func(viewer, object *identity.Identity) bool
	traits Traits
}

func (p *predicate) Sees(viewer, object *identity.Identity) bool { return p.sees(viewer, object) }
func (p *predicate) Traits() Traits                              { return p.traits }
func (p *predicate) String() string                              { return "Func" }

func (p *predicate) Validate() error {
	if p.sees == nil {
		return errors.New("interest.Func: the function is nil")
	}
	if p.traits.Exact {
		return fmt.Errorf("interest.FuncWith: %+v: a function has no keys or links to be Exact about", p.traits)
	}
	return nil
}
