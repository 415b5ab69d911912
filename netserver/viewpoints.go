package netserver

import (
	"slices"

	"github.com/kagami/kagami/identity"
)

// AddViewpoint lets c see through o as it does through its player: a pet, or a spectator's
// camera. That grants sight and nothing else, and lasts until [Server.RemoveViewpoint] or
// the despawn of o.
func (s *Server) AddViewpoint(c *Conn, o identity.Object) error {
	h, err := s.checkPair(o, c)
	if err == nil {
		c.addViewpoint(h)
	}
	return err
}

func (c *Conn) addViewpoint(h int32) {
	s := c.server
	if slices.Contains(c.viewpoints, h) {
		return
	}
	c.viewpoints, s.viewers[h] = append(c.viewpoints, h), append(s.viewers[h], c)
	s.objects.Note(h)
	if c.ready {
		s.interest.AddViewpoint(&c.peer.Observer, h)
	}
}

// RemoveViewpoint undoes [Server.AddViewpoint].
func (s *Server) RemoveViewpoint(c *Conn, o identity.Object) error {
	h, err := s.checkPair(o, c)
	if err == nil && slices.Contains(c.viewpoints, h) {
		c.dropViewpoint(h)
	}
	return err
}

func (c *Conn) dropViewpoint(h int32) {
	s := c.server
	c.viewpoints = without(c.viewpoints, h)
	removeFrom(s.viewers, h, c)
	s.objects.Note(h)
	if c.ready {
		s.interest.RemoveViewpoint(&c.peer.Observer, h)
	}
}

// without removes an element that list is known to have.
func without[T comparable](list []T, element T) []T {
	i := slices.Index(list, element)
	return slices.Delete(list, i, i+1)
}

// removeFrom is without for the list of one object. An empty list leaves the map.
func removeFrom[T comparable](lists map[int32][]T, h int32, element T) {
	if lists[h] = without(lists[h], element); len(lists[h]) == 0 {
		delete(lists, h)
	}
}
