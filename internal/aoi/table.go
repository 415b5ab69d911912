package aoi

// A table finds an observer's subscription or page mask by the id of its group or page. Entries
// come and go for as long as the observer moves, which a Go map answers by allocating now and then.
type table[T any] struct {
	slots []tableSlot[T] // open addressing; a power of two of them
	count int
}

type tableSlot[T any] struct {
	id    int32
	value *T
}

func (t *table[T]) home(id int32) int {
	return int(uint64(id)*0x9e3779b97f4a7c15>>40) & (len(t.slots) - 1)
}

// find returns the slot that holds id, or else the empty one where it belongs.
func (t *table[T]) find(id int32) int {
	i := t.home(id)
	for t.slots[i].value != nil && t.slots[i].id != id {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return i
}

func (t *table[T]) get(id int32) *T {
	if t.count == 0 {
		return nil
	}
	return t.slots[t.find(id)].value
}

// add takes an id that the table lacks.
func (t *table[T]) add(id int32, value *T) {
	if old := t.slots; t.count >= len(old)*3/4 {
		size := 4
		if len(old) > 0 {
			size = max(32, 2*len(old))
		}
		t.slots = make([]tableSlot[T], size)
		for _, slot := range old {
			if slot.value != nil {
				t.slots[t.find(slot.id)] = slot
			}
		}
	}
	t.slots[t.find(id)] = tableSlot[T]{id, value}
	t.count++
}

// remove takes an id that the table has. It closes the gap, so that no search stops short.
func (t *table[T]) remove(id int32) {
	gap, mask := t.find(id), len(t.slots)-1
	for i := (gap + 1) & mask; t.slots[i].value != nil; i = (i + 1) & mask {
		if (i-t.home(t.slots[i].id))&mask >= (i-gap)&mask {
			t.slots[gap], gap = t.slots[i], i
		}
	}
	t.slots[gap] = tableSlot[T]{}
	t.count--
}
