package aoi

// A pool recycles what a moving world keeps making and dropping. What it hands out is as
// it was put back, so that slices keep their room.
type pool[T any] struct {
	free []*T
	slab []T
}

const slabSize = 32

func (p *pool[T]) get() *T {
	if n := len(p.free) - 1; n >= 0 {
		t := p.free[n]
		p.free = p.free[:n]
		return t
	}
	if len(p.slab) == 0 {
		p.slab = make([]T, slabSize)
	}
	t := &p.slab[0]
	p.slab = p.slab[1:]
	return t
}

func (p *pool[T]) put(t *T) { p.free = append(p.free, t) }

// cut removes s[i] by moving the last element there. It reports whether one moved.
func cut[T any](s *[]T, i int) (moved bool) {
	last := len(*s) - 1
	(*s)[i] = (*s)[last]
	clear((*s)[last:])
	*s = (*s)[:last]
	return i < last
}

// An arena hands out room for lists of neighbours, in two sizes and many lists to an allocation.
// Plain append would keep them growing, one size after another, long after the start.
type arena[T any] struct {
	free []T
	used int
}

const smallList, largeList = 4, 64

func (a *arena[T]) push(list []T, value T) []T {
	if len(list) == cap(list) && len(list) < largeList {
		size := largeList
		if len(list) < smallList {
			size = smallList
		}
		if len(a.free) < size {
			a.free = make([]T, min(max(a.used/8, largeList), 64*largeList))
		}
		outgrown := list
		list, a.free, a.used = append(a.free[:0:size], list...), a.free[size:], a.used+size
		clear(outgrown)
	}
	longer := list
	longer = append(longer, value)
	if cap(longer) != cap(list) {
		clear(list) // the arena would keep what it points to alive
	}
	return longer
}

// grown returns s with room for index i.
func grown[T any](s []T, i int32) []T {
	if more := int(i) + 1 - len(s); more > 0 {
		return append(s, make([]T, more)...)
	}
	return s
}
