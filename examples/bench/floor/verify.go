package floor

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// A client rebuilds one player's view from its packets.
type client map[int32]state

func (c client) apply(b []byte) error {
	_, n := binary.Uvarint(b)
	for b = b[n:]; len(b) > 0; {
		number, n := binary.Uvarint(b)
		id, mask := int32(number), b[n]
		b = b[n+1:]
		st, known := c[id]
		if known == (mask&isSpawn != 0) {
			return fmt.Errorf("object %d: mask %#x while known=%v", id, mask, known)
		}
		for bit, field := range [...]*int32{&st.x, &st.z, &st.yaw, &st.health} {
			if mask&(1<<bit) != 0 {
				d, n := binary.Varint(b)
				*field, b = *field+int32(d), b[n:]
			}
		}
		c[id] = st
		if mask&isSpawn != 0 {
			b = b[bytes.IndexByte(b, 0)+1:]
		}
		if mask&isDespawn != 0 {
			delete(c, id)
		}
	}
	return nil
}

// check compares the view with a brute-force answer.
func (c client) check(s *server, player int) error {
	v := s.objects[player].at
	for id := range s.objects {
		o := &s.objects[id]
		want := adjacent(v, o.at.cx, o.at.cz)
		if s.exact {
			want = within(v, o.at.x, o.at.z) == 1
		}
		if got, has := c[int32(id)]; has != want || has && got != o.now {
			return fmt.Errorf("player %d, object %d: has=%v %v, want=%v %v", player, id, has, got, want, o.now)
		}
	}
	return nil
}
