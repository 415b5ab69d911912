package inspector

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxLabel   = 200 // bytes of a name or a message
	maxValue   = 500 // bytes of a printed value
	maxDepth   = 16  // a value may contain itself
	maxEntries = 32  // read from a Go map
)

func label(s string) string { return clip(s, maxLabel) }

// clip returns valid UTF-8 with at most limit bytes of s. Clipping that again changes nothing.
func clip(s string, limit int) string {
	const ellipsis = "…"
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit-len(ellipsis)], "?") + ellipsis
	}
	return strings.ToValidUTF8(s, "?")
}

// printValue prints any value in bounded time and space, which fmt and encoding/json do not.
// It calls none of the game's methods.
func printValue(v reflect.Value) string { return clip(string(appendValue(nil, v, 0)), maxValue) }

func appendValue(b []byte, v reflect.Value, depth int) []byte {
	if depth > maxDepth || len(b) > maxValue {
		return append(b, "…"...)
	}
	switch v.Kind() {
	case reflect.Invalid:
		return append(b, "nil"...)
	case reflect.Bool:
		return strconv.AppendBool(b, v.Bool())
	case reflect.String:
		return strconv.AppendQuote(b, v.String()[:min(v.Len(), maxValue)])
	case reflect.Pointer, reflect.Interface:
		return appendValue(b, v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		return appendSeries(b, "[]", v.Len(), func(b []byte, i int) []byte { return appendValue(b, v.Index(i), depth+1) })
	case reflect.Map:
		return appendMap(b, v, depth)
	case reflect.Struct:
		return appendStruct(b, v, depth)
	}
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return append(b, time.Duration(v.Int()).String()...)
	case v.CanInt():
		return strconv.AppendInt(b, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(b, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(b, v.Float(), 'g', -1, v.Type().Bits())
	}
	return fmt.Appendf(b, "(%v)", v.Type())
}

// appendSeries stops once the text is too long to show.
func appendSeries(b []byte, brackets string, length int, appendItem func(b []byte, i int) []byte) []byte {
	b = append(b, brackets[0])
	for i := 0; i < length && len(b) <= maxValue; i++ {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendItem(b, i)
	}
	return append(b, brackets[1])
}

// appendStruct leaves out unexported fields, which are not synced, and which other goroutines may be using.
func appendStruct(b []byte, v reflect.Value, depth int) []byte {
	if v.Type() == reflect.TypeFor[time.Time]() && v.CanInterface() {
		return v.Interface().(time.Time).AppendFormat(b, time.RFC3339Nano)
	}
	var shown []reflect.StructField
	for f := range v.Type().Fields() {
		if (f.IsExported() || f.Anonymous) && f.Tag.Get("msgpack") != "-" {
			shown = append(shown, f)
		}
	}
	if len(shown) == 0 && v.NumField() > 0 {
		return fmt.Appendf(b, "(%v)", v.Type())
	}
	return appendSeries(b, "{}", len(shown), func(b []byte, i int) []byte {
		return appendValue(append(append(b, shown[i].Name...), ": "...), v.FieldByIndex(shown[i].Index), depth+1)
	})
}

// appendMap sorts by key, so that a small map holds still from one snapshot to the next.
func appendMap(b []byte, v reflect.Value, depth int) []byte {
	type entry struct {
		key   string
		value reflect.Value
	}
	var entries []entry
	for it := v.MapRange(); len(entries) < maxEntries && it.Next(); {
		entries = append(entries, entry{string(appendValue(nil, it.Key(), depth+1)), it.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return appendSeries(b, "{}", min(v.Len(), maxEntries+1), func(b []byte, i int) []byte {
		if i == len(entries) {
			return append(b, "…"...)
		}
		return appendValue(append(append(b, entries[i].key...), ": "...), entries[i].value, depth+1)
	})
}
