package pack

// Scan reports whether b is exactly one complete value that nests no deeper
// than maxDepth and holds no extension but time. A maxDepth below 1 means
// [DefaultDepth], and one above [MaxDepth] means MaxDepth. The error wraps
// [ErrMalformed] or [ErrTooDeep].
func Scan(b []byte, maxDepth int) error {
	if maxDepth < 1 {
		maxDepth = DefaultDepth
	}
	return scan(b, min(maxDepth, MaxDepth))
}

// scan neither recurses nor allocates. Once it has passed b, every count and
// length in b is backed by bytes that are really there.
func scan(b []byte, maxDepth int) error {
	r := reader{b: b}
	var pending [MaxDepth + 1]uint64 // values still due at each open level
	pending[0] = 1
	for depth := 0; depth >= 0; {
		if pending[depth] == 0 {
			depth--
			continue
		}
		pending[depth]--
		t, err := r.next()
		if err != nil {
			return err
		}
		if t.kind == tokenArray || t.kind == tokenMap {
			if depth == maxDepth {
				return ErrTooDeep
			}
			depth++
			pending[depth] = t.children()
		}
	}
	if r.left() > 0 {
		return malformed("%d trailing bytes", r.left())
	}
	return nil
}
