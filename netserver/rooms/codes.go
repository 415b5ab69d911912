package rooms

import (
	"crypto/rand"
	"strings"
	"unicode"
)

// alphabet is Crockford's base 32, which leaves out the letters that are mistaken for digits.
const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// A character has 5 bits. An id is long enough never to name a second room.
const (
	codeLength = 8
	idLength   = 12
)

func unusedCode[V any](used map[string]V, length int) string {
	code := make([]byte, length)
	for {
		rand.Read(code)
		for i, b := range code {
			code[i] = alphabet[int(b)%len(alphabet)]
		}
		if _, taken := used[string(code)]; !taken {
			return string(code)
		}
	}
}

// normalize turns a code or an id, as a person has typed it, into the form that it was made in.
func normalize(typed string) string {
	return strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case unicode.IsSpace(r), unicode.Is(unicode.Dash, r):
			return -1
		case r == 'O':
			return '0'
		case r == 'I', r == 'L':
			return '1'
		}
		return r
	}, typed)
}
