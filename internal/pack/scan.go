package pack

// Scan reports whether b is exactly one complete value that nests no deeper
// than maxDepth and holds no extension but time. A maxDepth below 1 means
// [DefaultDepth], and one above [MaxDepth] means MaxDepth. The error wraps
// [ErrMalformed] or [ErrTooDeep].
func Scan(b []byte, maxDepth int) error {
	_, err := scan(b, depthLimit(maxDepth))
	return err
}

func depthLimit(asked int) int {
	if asked < 1 {
		return DefaultDepth
	}
	return min(asked, MaxDepth)
}

// scan neither recurses nor allocates. Once it has passed b, every count and
// length in b is backed by bytes that are really there. It returns how many tokens it read.
func scan(b []byte, maxDepth int) (tokens int, err error) {
	r := reader{b: b}
	var outer [MaxDepth]uint64 // values still due at each level around this one
	for depth, due := 0, uint64(1); due > 0 || depth > 0; {
		if due == 0 {
			depth--
			due = outer[depth]
			continue
		}
		due--
		tokens++
		if r.pos < len(b) && depth < maxDepth && oneByte[b[r.pos]] {
			r.pos++
			continue
		}
		t, err := r.next()
		if err != nil {
			return tokens, err
		}
		if t.kind == tokenArray || t.kind == tokenMap {
			if depth == maxDepth {
				return tokens, ErrTooDeep
			}
			outer[depth], due = due, t.children()
			depth++
		}
	}
	if r.left() > 0 {
		return tokens, malformed("%d trailing bytes", r.left())
	}
	return tokens, nil
}

// oneByte tells the codes that are a whole value.
var oneByte = func() (whole [256]bool) {
	for c := range whole {
		r := reader{b: []byte{byte(c)}}
		t, err := r.next()
		whole[c] = err == nil && t.children() == 0
	}
	return whole
}()
