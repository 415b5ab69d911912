package state

import (
	"slices"
	"sync"
)

// contents are a sequence or a table.
type contents[C any] interface {
	clone() C
	empty() bool
}

// A store holds a collection's contents so that an unspawned object can be copied like any
// Go value: no edit of one copy shows in another.
//
// Nothing tells a store that it was copied. So only the one that made the contents edits them,
// and leaves behind how to undo each edit; unless a copy refers to that, it is garbage at once.
// A copy clones the contents at its first write or its spawn.
type store[C contents[C]] struct {
	live    C           // while spawned
	version *version[C] // while not; nil if empty
}

// A version is the contents of an unspawned collection between two edits.
type version[C contents[C]] struct {
	data   *C        // as of the newest version
	editor *store[C] // who may edit data; nil unless this version is the newest

	next *version[C]
	undo func(*C) // turns the contents of next into these

	restore  sync.Once // goroutines may share a prefab
	restored *C
}

// read returns the contents, which must not be changed.
func (s *store[C]) read() *C {
	if s.version == nil {
		return &s.live
	}
	return s.version.read()
}

func (v *version[C]) read() *C {
	if v.next == nil {
		return v.data
	}
	v.restore.Do(func() {
		var undos []func(*C)
		for later := v; later.next != nil; later = later.next {
			undos = append(undos, later.undo)
		}
		v.restored = new((*v.data).clone())
		for _, undo := range slices.Backward(undos) {
			undo(v.restored)
		}
	})
	return v.restored
}

// borrowed reports whether another store may edit the contents that read returns.
func (s *store[C]) borrowed() bool { return s.version != nil && s.version.editor != s }

// edit returns the contents of an unspawned collection, for one edit that undo takes back.
func (s *store[C]) edit(undo func(*C)) *C {
	s.own()
	was := s.version
	s.version = &version[C]{data: was.data, editor: s}
	was.editor, was.next, was.undo = nil, s.version, undo
	return was.data
}

// own makes this store the editor of an unspawned collection's contents.
func (s *store[C]) own() {
	if s.version == nil || s.borrowed() {
		s.version = &version[C]{data: new((*s.read()).clone()), editor: s}
	}
}

// attach makes the contents live, and no other store's.
func (s *store[C]) attach() {
	v := s.version
	if v == nil {
		return
	}
	if s.live = (*v.read()).clone(); v.editor == s {
		// The game may refer to maps and slices in its items, so it is any copies that get the clone.
		s.live, *v.data, v.editor = *v.data, s.live, nil
	}
	s.version = nil
}

// detach undoes attach.
func (s *store[C]) detach() {
	live := s.live
	if *s = (store[C]{}); !live.empty() {
		s.version = &version[C]{data: new(live), editor: s}
	}
}
