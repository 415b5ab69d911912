package inspector

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/save"
)

const (
	maxLabel   = 200 // bytes of a name or a message
	maxValue   = 500 // bytes of a printed value
	maxDepth   = 16  // a value may contain itself
	maxEntries = 32  // read from a Go map

	ellipsis = "…"
)

func label(s string) string { return clip(s, maxLabel) }

// clip returns valid UTF-8 with at most limit bytes of s. Clipping that again changes nothing.
func clip(s string, limit int) string {
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit-len(ellipsis)], "?") + ellipsis
	}
	return strings.ToValidUTF8(s, "?")
}

// A text is a printed value, in pieces.
type text []piece

// A piece is plain, or names the spawned object that a Ref refers to.
type piece struct {
	Text string
	Ref  identity.NetID `json:",omitzero"`
}

func (t text) String() string {
	var whole strings.Builder
	for _, p := range t {
		whole.WriteString(p.Text)
	}
	return whole.String()
}

// A printer prints any value in bounded time and space, which fmt and encoding/json do not.
// It calls none of the game's methods.
type printer struct {
	objects *objects.Table
	b       []byte
	links   []link
}

// A link is the span of a printer's bytes that names an object.
type link struct {
	start, end int
	id         identity.NetID
}

// print returns the values, with colons between them, as a text of at most maxValue bytes.
func (w world) print(values ...reflect.Value) (t text) {
	p := printer{objects: w.Objects}
	for i, v := range values {
		if i > 0 {
			p.write(": ")
		}
		p.value(v, 0)
	}
	at := 0
	for _, l := range p.links {
		if l.end <= maxValue-len(ellipsis) {
			t, at = append(t, piece{Text: string(p.b[at:l.start])}, piece{string(p.b[l.start:l.end]), l.id}), l.end
		}
	}
	t = append(t, piece{Text: clip(string(p.b[at:]), maxValue-at)})
	return slices.DeleteFunc(t, func(p piece) bool { return p.Text == "" })
}

func (p *printer) write(s string) { p.b = append(p.b, s...) }

func (p *printer) value(v reflect.Value, depth int) {
	if depth > maxDepth || len(p.b) > maxValue {
		p.write(ellipsis)
		return
	}
	switch v.Kind() {
	case reflect.Invalid:
		p.write("nil")
	case reflect.Bool:
		p.b = strconv.AppendBool(p.b, v.Bool())
	case reflect.String:
		p.b = strconv.AppendQuote(p.b, v.String()[:min(v.Len(), maxValue)])
	case reflect.Pointer, reflect.Interface:
		p.value(v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		p.series("[]", v.Len(), func(i int) { p.value(v.Index(i), depth+1) })
	case reflect.Map:
		p.goMap(v, depth)
	case reflect.Struct:
		p.structure(v, depth)
	default:
		p.number(v)
	}
}

func (p *printer) number(v reflect.Value) {
	switch {
	case save.IsRef(v.Type()):
		p.ref(v.Uint())
	case v.Type() == reflect.TypeFor[time.Duration]():
		p.write(time.Duration(v.Int()).String())
	case v.CanInt():
		p.b = strconv.AppendInt(p.b, v.Int(), 10)
	case v.CanUint():
		p.b = strconv.AppendUint(p.b, v.Uint(), 10)
	case v.CanFloat():
		p.b = strconv.AppendFloat(p.b, v.Float(), 'g', -1, v.Type().Bits())
	default:
		p.b = fmt.Appendf(p.b, "(%v)", v.Type())
	}
}

func (p *printer) ref(id uint64) {
	switch h, spawned := p.objects.ByID(id); {
	case id == 0:
		p.write("none")
	case !spawned:
		p.b = fmt.Appendf(p.b, "#%d (not spawned here)", id)
	default:
		start := len(p.b)
		p.b = fmt.Appendf(p.b, "%s #%d", p.objects.Entries[h].Type.Name, id)
		p.links = append(p.links, link{start, len(p.b), identity.NetID(id)})
	}
}

// series stops once the text is too long to show.
func (p *printer) series(brackets string, length int, item func(i int)) {
	p.write(brackets[:1])
	for i := 0; i < length && len(p.b) <= maxValue; i++ {
		if i > 0 {
			p.write(", ")
		}
		item(i)
	}
	p.write(brackets[1:])
}

// structure leaves out unexported fields, which are not synced, and which other goroutines may be using.
func (p *printer) structure(v reflect.Value, depth int) {
	if v.Type() == reflect.TypeFor[time.Time]() && v.CanInterface() {
		p.b = v.Interface().(time.Time).AppendFormat(p.b, time.RFC3339Nano)
		return
	}
	var shown []reflect.StructField
	for f := range v.Type().Fields() {
		if (f.IsExported() || f.Anonymous) && f.Tag.Get("msgpack") != "-" {
			shown = append(shown, f)
		}
	}
	if len(shown) == 0 && v.NumField() > 0 {
		p.b = fmt.Appendf(p.b, "(%v)", v.Type())
		return
	}
	p.series("{}", len(shown), func(i int) {
		p.write(shown[i].Name + ": ")
		p.value(v.FieldByIndex(shown[i].Index), depth+1)
	})
}

// goMap sorts by key, so that a small map holds still from one snapshot to the next.
func (p *printer) goMap(v reflect.Value, depth int) {
	type entry struct {
		key   printer
		value reflect.Value
	}
	var entries []entry
	for it := v.MapRange(); len(entries) < maxEntries && it.Next(); {
		e := entry{printer{objects: p.objects}, it.Value()}
		e.key.value(it.Key(), depth+1)
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(a.key.b, b.key.b) })
	p.series("{}", min(v.Len(), maxEntries+1), func(i int) {
		if i == len(entries) {
			p.write(ellipsis)
			return
		}
		for _, l := range entries[i].key.links {
			p.links = append(p.links, link{len(p.b) + l.start, len(p.b) + l.end, l.id})
		}
		p.write(string(entries[i].key.b) + ": ")
		p.value(entries[i].value, depth+1)
	})
}
