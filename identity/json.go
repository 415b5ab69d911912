package identity

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/kagami/kagami/internal/state"
)

// The marshallers take their receivers by value, so that they serve an object that is passed by value.

// MarshalJSON gives the value.
func (v Var[T]) MarshalJSON() ([]byte, error) { return json.Marshal(&v.v.Value) }

// UnmarshalJSON sets the value. Where Set would panic, it returns an error.
func (v *Var[T]) UnmarshalJSON(data []byte) error {
	value, err := fromJSON[T](&v.v.Slot, data)
	if err == nil {
		v.Set(value)
	}
	return err
}

// MarshalJSON gives the items as a slice would.
func (l List[T]) MarshalJSON() ([]byte, error) { return json.Marshal(l.l.Slice()) }

// UnmarshalJSON replaces the items. On an error, such as on a client, nothing has changed.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	items, err := itemsFromJSON[T](&l.l.Slot, data)
	if err == nil {
		l.Clear()
		l.Append(items...)
	}
	return err
}

// MarshalJSON gives the members in order, as a slice would.
func (s Set[T]) MarshalJSON() ([]byte, error) { return json.Marshal(s.members()) }

// UnmarshalJSON replaces the members. On an error, such as on a client, nothing has changed.
func (s *Set[T]) UnmarshalJSON(data []byte) error {
	members, err := itemsFromJSON[T](&s.m.Slot, data)
	if err != nil {
		return err
	}
	s.Clear()
	for _, member := range members {
		s.Add(member)
	}
	return nil
}

// MarshalJSON gives the entries in order: as an object if encoding/json takes K for a key,
// and otherwise as an array of objects with a Key and a Value.
func (m Map[K, V]) MarshalJSON() ([]byte, error) {
	pairs := m.m.Pairs(m.Len())
	if !isJSONKey[K]() {
		return json.Marshal(pairs)
	}
	members := make([][]byte, len(pairs))
	for i := range pairs {
		object, err := json.Marshal(map[K]*V{pairs[i].Key: &pairs[i].Value})
		if err != nil {
			return nil, err
		}
		members[i] = object[1 : len(object)-1]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// UnmarshalJSON replaces the entries. On an error, such as on a client, nothing has changed.
func (m *Map[K, V]) UnmarshalJSON(data []byte) error {
	read := itemsFromJSON[state.Pair[K, V]]
	if isJSONKey[K]() {
		read = membersFromJSON[K, V]
	}
	pairs, err := read(&m.m.Slot, data)
	if err != nil {
		return err
	}
	m.Clear()
	for _, p := range pairs {
		m.Set(p.Key, p.Value)
	}
	return nil
}

func isJSONKey[K comparable]() bool {
	empty, err := json.Marshal(map[K]bool{})
	return err == nil && json.Unmarshal(empty, new(map[K]bool)) == nil
}

// fromJSON reads a value for a field. An empty object is the zero value of any type,
// because a file from a build without these methods has one for each field.
func fromJSON[T any](field *state.Slot, data []byte) (T, error) {
	var value, zero T
	if err := field.CheckWrite(); err != nil {
		return zero, err
	}
	err := json.Unmarshal(data, &value)
	if err != nil && string(data) == "{}" {
		return zero, nil
	}
	return value, err
}

func itemsFromJSON[T any](field *state.Slot, data []byte) ([]T, error) {
	items, err := fromJSON[[]T](field, data)
	if err != nil {
		return nil, err
	}
	return items, state.CheckLen(len(items))
}

// membersFromJSON reads an object's members in order, which a Go map would lose.
func membersFromJSON[K comparable, V any](field *state.Slot, data []byte) (pairs []state.Pair[K, V], err error) {
	entries, err := fromJSON[map[K]V](field, data)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(data))
	for _, err = d.Token(); err == nil && d.More(); {
		var key K
		if key, err = nextKey[K](d); err == nil {
			pairs = append(pairs, state.Pair[K, V]{Key: key, Value: entries[key]})
			err = d.Decode(new(json.RawMessage))
		}
	}
	if err != nil {
		return nil, err
	}
	return pairs, state.CheckLen(len(entries))
}

// nextKey reads a member's name as encoding/json reads a map's key.
func nextKey[K comparable](d *json.Decoder) (key K, err error) {
	token, err := d.Token()
	if err != nil {
		return key, err
	}
	name, _ := token.(string)
	object, _ := json.Marshal(map[string]bool{name: true}) // it cannot fail
	var one map[K]bool
	err = json.Unmarshal(object, &one)
	for key = range one {
		break
	}
	return key, err
}
