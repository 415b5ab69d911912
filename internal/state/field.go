package state

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/internal/wire"
)

// A Type is a registered kind of object.
type Type struct {
	Name       string
	Index      int
	Go         reflect.Type // the struct
	Offset     uintptr      // of its Identity
	OwnerMoves bool
	Fields     []*FieldInfo
	Audiences  wire.Access // of its private fields

	// Held is Fields, and then the Vars and collections that are saved but never sent.
	Held      []*FieldInfo
	Saved     []SavedField
	Unsaved   []string // the Go names of the fields that no snapshot holds, unless a tag says so
	Transient bool     // its objects are left out of saves
}

// Spec returns the type as the handshake describes it.
func (t *Type) Spec() wire.TypeSpec {
	spec := wire.TypeSpec{Name: t.Name, OwnerMoves: t.OwnerMoves}
	for _, f := range t.Fields {
		spec.Fields = append(spec.Fields, f.FieldSpec)
	}
	return spec
}

// OwnerWrites reports whether the type has such a slot and its owner may write it.
func (t *Type) OwnerWrites(slot int) bool {
	if slot == wire.TransformSlot {
		return t.OwnerMoves
	}
	i := slot - wire.FirstFieldSlot
	return i < len(t.Fields) && t.Fields[i].OwnerWrites
}

// Slots returns how many slots the type has.
func (t *Type) Slots() int { return wire.FirstFieldSlot + len(t.Fields) }

// New returns a zero object of the type, and its entity.
func (t *Type) New() (object any, e *Entity) {
	v := reflect.New(t.Go)
	return v.Interface(), (*Entity)(unsafe.Add(v.UnsafePointer(), t.Offset))
}

// FieldInfo describes one synced field of a Type.
type FieldInfo struct {
	wire.FieldSpec
	Index  int
	Offset uintptr
	Access func(unsafe.Pointer) Field
	// Interpolated says that a client keeps its recent values, to draw between them.
	Interpolated bool
	// KeepsEncodings says that encoding a value again may give other bytes, or fail, because it
	// is not pack.Plain. The encoding that it was written with is kept, and is what counts.
	KeepsEncodings bool
	Predicted      bool // by its owner, with the transform
}

// A Field is a Var, a List or a Map.
type Field interface {
	// Contents returns the current value, for display. A map gives its first limit entries.
	Contents(limit int) any
	// Apply reads a change on a client, and returns what is left of r.
	Apply(f *FieldInfo, r wire.Reader) wire.Reader
	// Forget returns a client's copy to zero.
	Forget(f *FieldInfo)

	slot() *Slot
	// attach and detach follow the entity's Attach and Detach.
	attach(Slot)
	detach()
	// adopt makes a client's copy what a change from zero says, or zero if that is empty.
	adopt(f *FieldInfo, encoded []byte) error
	// mirror writes to a ghost what a change says. assign writes the contents of another field of
	// its kind, and inherit takes over what was sent of one that has the same contents.
	mirror(f *FieldInfo, encoded []byte, whole bool) error
	assign(f *FieldInfo, from Field)
	inherit(f *FieldInfo, from Field)
	// rebase takes the current value as sent.
	rebase(e *Entity, f *FieldInfo) error
	// commit appends the change since the last one, if there is any, and takes it as sent.
	commit(b []byte, f *FieldInfo) ([]byte, error)
	// appendSent appends the change from zero to what was sent, if there is any.
	// Several goroutines may call it at once.
	appendSent(b []byte, f *FieldInfo) []byte
}

// A Slot ties a field to its entity while that is spawned.
type Slot struct {
	entity       *Entity
	index        uint16
	guarded      bool // a write needs a check, a report or hooks
	locallyOwned bool // a client's copy that is the client's to write
	predicted    bool // a client's copy that follows its steps, and not its baseline
}

func (s *Slot) slot() *Slot { return s }

func (s *Slot) attach(to Slot) { *s = to }

func (s *Slot) detach() { *s = Slot{} }

// SlotOf returns the slot of a field.
func SlotOf(f Field) *Slot { return f.slot() }

// Entity returns the spawned entity that the field belongs to, or nil.
func (s *Slot) Entity() *Entity { return s.entity }

func (s *Slot) info() *FieldInfo { return s.entity.Type.Held[s.index] }

func (s *Slot) mark() {
	s.entity.dirty |= 1 << (s.index % 32)
	s.entity.touch(0)
}

// CheckWrite returns the error that a write would panic with for lack of authority, or nil.
func (s *Slot) CheckWrite() error {
	if s.entity != nil && s.entity.IsGhost() {
		return s.entity.ghostError("field " + s.info().Name)
	}
	if s.entity == nil || !s.entity.World.Remote || s.locallyOwned || s.predicted && s.entity.World.stepping == s.entity {
		return nil
	}
	if s.predicted || s.entity.World.stepping == s.entity {
		return fmt.Errorf("kagami: field %s of a %s was written on a client: only the object's step may, and only if the field is tagged `sync:\"predicted\"`",
			s.info().Name, s.entity.Type.Name)
	}
	return fmt.Errorf("kagami: field %s of a %s was written on a client that has no authority to: own the object and tag a Var `sync:\"client\"`, or send a command",
		s.info().Name, s.entity.Type.Name)
}

func (s *Slot) checkAuthority() {
	if err := s.CheckWrite(); err != nil {
		panic(err.Error())
	}
}
