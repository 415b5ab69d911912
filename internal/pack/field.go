package pack

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A field is one key of a struct's map.
type field struct {
	name      string
	index     []int // through embedded structs, never through a pointer
	plan      *plan
	omitEmpty bool
	aliases   []string
}

func (f *field) omitted(parent reflect.Value) bool {
	if !f.omitEmpty {
		return false
	}
	switch v := parent.FieldByIndex(f.index); {
	case f.plan.form == formTime:
		t, _ := reflect.TypeAssert[time.Time](v)
		return t.IsZero()
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		return v.Len() == 0
	default:
		return v.IsZero()
	}
}

type tag struct {
	name      string
	aliases   []string
	omitEmpty bool
	noInline  bool
}

func parseTag(s string) (tag, error) {
	parts := strings.Split(s, ",")
	t := tag{name: strings.TrimSpace(parts[0])}
	for _, option := range parts[1:] {
		option = strings.TrimSpace(option)
		switch alias, isAlias := strings.CutPrefix(option, "alias:"); {
		case isAlias:
			t.aliases = append(t.aliases, alias)
		case option == "omitempty":
			t.omitEmpty = true
		case option == "noinline":
			t.noInline = true
		case option != "inline" && option != "":
			return t, fmt.Errorf("the msgpack tag option %q is not supported", option)
		}
	}
	return t, nil
}

// addFields adds to p the fields of t, which is p's type or a struct embedded
// in it at index.
func (pl planner) addFields(p *plan, t reflect.Type, index []int, path string) error {
	for sf := range t.Fields() {
		if err := pl.addField(p, sf, slices.Concat(index, sf.Index), path+"."+sf.Name); err != nil {
			return err
		}
	}
	return nil
}

func (pl planner) addField(p *plan, sf reflect.StructField, index []int, path string) error {
	tag, err := parseTag(sf.Tag.Get("msgpack"))
	if tag.name == "-" || sf.Name == "_" {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if sf.Anonymous && tag.name == "" && !tag.noInline {
		// An error comes up again below, with its path.
		if f, _ := formOf(sf.Type); f == formStruct {
			return pl.addFields(p, sf.Type, index, path)
		}
	}
	if !sf.IsExported() {
		return fmt.Errorf("%s: an unexported field would be dropped: export it or tag it `msgpack:\"-\"`", path)
	}
	f := field{name: cmp.Or(tag.name, sf.Name), index: index, omitEmpty: tag.omitEmpty, aliases: tag.aliases}
	if f.plan, err = pl.plan(sf.Type, path); err != nil {
		return err
	}
	for _, name := range append(tag.aliases, f.name) {
		if _, taken := p.byName[name]; taken {
			return fmt.Errorf("%s: another field is also named %q: rename one with a msgpack tag", path, name)
		}
		p.byName[name], p.longest = len(p.fields), max(p.longest, len(name))
		lower := string(appendLower(nil, []byte(name)))
		if _, taken := p.byLower[lower]; !taken {
			p.byLower[lower] = len(p.fields)
		}
	}
	p.fields = append(p.fields, f)
	return nil
}
