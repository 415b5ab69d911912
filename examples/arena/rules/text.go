package rules

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// clean trims what a player typed, or says why it is not fit to show to others.
func clean(text string, limit int) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New("is empty")
	case !utf8.ValidString(text):
		return "", errors.New("is not UTF-8")
	case utf8.RuneCountInString(text) > limit:
		return "", fmt.Errorf("is longer than %d characters", limit)
	case strings.ContainsFunc(text, isControl):
		return "", errors.New("has a control character")
	case !strings.ContainsFunc(text, isVisible):
		return "", errors.New("has no visible character")
	}
	return text, nil
}

// nameKey is the same for names that differ only in case, width, spacing, the encoding of accents,
// or characters that do not show. Letters of different scripts stay apart, however alike they look.
func nameKey(name string) string {
	shown := strings.Map(func(r rune) rune {
		if isBlank(r) {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	return norm.NFKC.String(cases.Fold().String(shown))
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// isVisible counts a character that Go's tables lack, since that is most likely a new emoji.
func isVisible(r rune) bool { return !isBlank(r) && !unicode.In(r, unicode.M, unicode.Co) }

func isBlank(r rune) bool {
	const emptySymbols = "\u2800\ufffc\U0001d159" // Braille, an object's placeholder, a note head
	return strings.ContainsRune(emptySymbols, r) || unicode.In(r, unicode.White_Space, unicode.Cf,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}
