// Package registry is the inside of a message.Schema.
package registry

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A Message is a registered message type.
type Message struct {
	Name       string
	Index      int
	Go         reflect.Type
	Unreliable bool
}

// AppendCall appends call with value, a message of this type, as its body.
func (m *Message) AppendCall(b []byte, call wire.Call, value any) ([]byte, error) {
	head := call.AppendHead(b)
	longer, err := pack.Append(head, value)
	if err != nil {
		return b, fmt.Errorf("kagami: message %s: %w", m.Name, err)
	}
	return wire.PrefixLength(longer, len(head)), nil
}

// Decode reads a peer's message of type m, nested at most depth deep.
func Decode[M any](m *Message, body []byte, depth int) (M, error) {
	value, _, err := DecodeMetered[M](m, body, depth)
	return value, err
}

// DecodeMetered is Decode that also returns what it cost, even if it fails.
func DecodeMetered[M any](m *Message, body []byte, depth int) (value M, cost pack.Cost, err error) {
	if cost, err = pack.DecodeMetered(body, &value, depth); err != nil {
		err = fmt.Errorf("message %s: %w", m.Name, err)
	}
	return value, cost, err
}

// A Registry collects types and messages until it is frozen. Its zero value is empty.
type Registry struct {
	mu      sync.Mutex
	frozen  bool
	catalog Catalog
}

// A Catalog is a frozen Registry, which any goroutine may read.
type Catalog struct {
	Types    []*state.Type
	Messages []*Message

	types    table[*state.Type] // by pointer type
	messages table[*Message]
}

type table[T any] struct {
	byName  map[string]T
	byType  map[reflect.Type]T
	refused map[reflect.Type]error // why registering failed, for those who ignored the error
}

func (t *table[T]) add(frozen bool, name string, goType reflect.Type, entry T, err error) error {
	_, nameTaken := t.byName[name]
	_, typeTaken := t.byType[goType]
	switch {
	case frozen:
		err = errors.New("a server or client already uses the schema: register everything first")
	case err != nil:
	case name == "" || len(name) > wire.MaxNameBytes:
		err = fmt.Errorf("a name has 1 to %d bytes", wire.MaxNameBytes)
	case nameTaken:
		err = errors.New("the name is taken")
	case typeTaken:
		err = errors.New("the type is registered already")
	case len(t.byName) == wire.MaxSchemaNames:
		err = fmt.Errorf("a schema holds at most %d of its kind", wire.MaxSchemaNames)
	}
	if !frozen && t.byName == nil {
		t.byName, t.byType, t.refused = map[string]T{}, map[reflect.Type]T{}, map[reflect.Type]error{}
	}
	if err == nil {
		t.byName[name], t.byType[goType] = entry, entry
		return nil
	}
	if !frozen {
		t.refused[goType] = err
	}
	return fmt.Errorf("kagami: registering %v as %q: %w", goType, name, err)
}

func (t *table[T]) find(goType reflect.Type, register string) (T, error) {
	entry, ok := t.byType[goType]
	if ok {
		return entry, nil
	}
	if cause := t.refused[goType]; cause != nil {
		return entry, fmt.Errorf("kagami: %v is not registered, because that failed: %w", goType, cause)
	}
	return entry, fmt.Errorf("kagami: %v is not registered: pass it to %s", goType, register)
}

var errNilSchema = errors.New("kagami: the schema is nil: make one with message.NewSchema")

// AddType registers t, unless describing it failed with err.
func (r *Registry) AddType(t *state.Type, err error) error {
	if r == nil {
		return errNilSchema
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.catalog
	if err = c.types.add(r.frozen, t.Name, reflect.PointerTo(t.Go), t, err); err == nil {
		t.Index, c.Types = len(c.Types), append(c.Types, t)
	}
	return err
}

// AddMessage registers m.
func (r *Registry) AddMessage(m *Message) error {
	if r == nil {
		return errNilSchema
	}
	err := pack.Check(m.Go)
	if kind := m.Go.Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		err = errors.New("a message is a value type, such as a struct")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.catalog
	if err = c.messages.add(r.frozen, m.Name, m.Go, m, err); err == nil {
		m.Index, c.Messages = len(c.Messages), append(c.Messages, m)
	}
	return err
}

// Types returns the types so far.
func (r *Registry) Types() []*state.Type {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.catalog.Types)
}

// Freeze ends registration.
func (r *Registry) Freeze() (*Catalog, error) {
	if r == nil {
		return nil, errNilSchema
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.frozen = true
	return &r.catalog, nil
}

// Type returns the type whose objects are of the pointer type goType.
func (c *Catalog) Type(goType reflect.Type) (*state.Type, error) {
	return c.types.find(goType, "identity.Register")
}

// TypeNamed returns the type of that name, or nil.
func (c *Catalog) TypeNamed(name string) *state.Type { return c.types.byName[name] }

// MessageNamed returns the message of that name, or nil.
func (c *Catalog) MessageNamed(name string) *Message { return c.messages.byName[name] }

// MessageOf returns the message type of value, or of what it points to.
func (c *Catalog) MessageOf(value any) (*Message, error) {
	goType := reflect.TypeOf(value)
	if goType != nil && goType.Kind() == reflect.Pointer {
		if reflect.ValueOf(value).IsNil() {
			return nil, fmt.Errorf("kagami: the message is a nil %v", goType)
		}
		goType = goType.Elem()
	}
	return c.messages.find(goType, "message.Register")
}
