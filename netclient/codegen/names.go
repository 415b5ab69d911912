package codegen

import (
	"path"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scope hands out identifiers that differ even in lower case.
type scope map[string]bool

func newScope(reserved ...string) scope {
	s := scope{}
	for _, word := range reserved {
		s[strings.ToLower(word)] = true
	}
	return s
}

// claim returns ident, with the lowest number from 2 after it if it is taken.
func (s scope) claim(ident string) string {
	free := ident
	for n := 2; s[strings.ToLower(free)]; n++ {
		free = ident + strconv.Itoa(n)
	}
	s[strings.ToLower(free)] = true
	return free
}

// identOf joins the words of name, each with a capital. fallback stands before a result that
// would be empty, or start with a digit. C# takes no letter above U+FFFF.
func identOf(name, fallback string) string {
	var ident string
	separates := func(r rune) bool { return r > 0xffff || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(name, separates) {
		first, size := utf8.DecodeRuneInString(word)
		ident += string(unicode.ToUpper(first)) + word[size:]
	}
	if first, _ := utf8.DecodeRuneInString(ident); !unicode.IsLetter(first) {
		return fallback + ident
	}
	return ident
}

// qualifiers matches the packages in the name of an instance of a generic type, and the number
// that the compiler gives to a local type.
var qualifiers = regexp.MustCompile(`[^\[\],* ]*\.|·\d+`)

// typeIdent is the identifier that t would like, or fallback if it has no name.
func typeIdent(t reflect.Type, fallback string) string {
	if t.Name() == "" {
		return fallback
	}
	return identOf(qualifiers.ReplaceAllString(t.Name(), ""), "Type")
}

// A declaration is something that generated code names at its top level.
type declaration struct {
	wish   string
	goType reflect.Type // nil for an input
	uses   []*string    // where its identifier goes
}

// nameAll fills in the identifiers. Types of different packages that wish for the same one all
// get their package's name before it, so that neither silently takes the other's place.
func nameAll(declarations []*declaration) {
	packages := map[string]map[string]bool{}
	for _, d := range declarations {
		if wish := strings.ToLower(d.wish); d.goType != nil && d.goType.PkgPath() != "" {
			if packages[wish] == nil {
				packages[wish] = map[string]bool{}
			}
			packages[wish][d.goType.PkgPath()] = true
		}
	}
	idents := newScope()
	for _, named := range []bool{true, false} { // a name from the game's source comes before a derived one
		for _, d := range declarations {
			if named != (d.goType != nil && d.goType.PkgPath() != "") {
				continue
			}
			wish := d.wish
			if named && len(packages[strings.ToLower(wish)]) > 1 {
				wish = identOf(path.Base(d.goType.PkgPath()), "Package") + wish
			}
			ident := idents.claim(wish)
			for _, use := range d.uses {
				*use = ident
			}
		}
	}
}
