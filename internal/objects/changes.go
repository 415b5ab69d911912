package objects

// Changes is a set of handles whose objects may have changed, come or gone.
type Changes struct {
	list []int32
	has  []bool
}

func (c *Changes) add(handles []int32) {
	for _, h := range handles {
		if int(h) >= len(c.has) {
			c.has = append(c.has, make([]bool, int(h)+1-len(c.has))...)
		}
		if !c.has[h] {
			c.has[h], c.list = true, append(c.list, h)
		}
	}
}

// Take empties the set, and returns what it held.
func (c *Changes) Take() []int32 {
	list := c.list
	for _, h := range list {
		c.has[h] = false
	}
	c.list = nil
	return list
}

// Track returns a set that Note and NoteTouched add to from now on.
func (t *Table) Track() *Changes {
	c := new(Changes)
	t.tracked = append(t.tracked, c)
	return c
}

// Note tells of a change to what the server keeps of some objects outside their entities.
func (t *Table) Note(handles ...int32) {
	if t.note(handles); t.World.Linked {
		t.World.Reconfigured = append(t.World.Reconfigured, handles...)
	}
}

func (t *Table) note(handles []int32) {
	for _, c := range t.tracked {
		c.add(handles)
	}
}

// NoteTouched notes what has changed in this tick so far. It precedes the tick's encoding.
func (t *Table) NoteTouched() {
	t.note(t.World.Touched)
	t.note(t.gone)
}
