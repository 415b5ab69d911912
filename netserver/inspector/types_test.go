package inspector_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver/inspector"
)

var update = flag.Bool("update", false, "write page/answers.gen.d.ts anew")

// TestThePagesTypesAreTheServers keeps the types that the page is checked against the same as the JSON.
func TestThePagesTypesAreTheServers(t *testing.T) {
	const path = "page/answers.gen.d.ts"
	d := declarations{known: map[reflect.Type]bool{}}
	d.typeOf(reflect.TypeFor[inspector.Snapshot]())
	d.typeOf(reflect.TypeFor[inspector.ServerList]())
	want := "// Generated from the Go types by `bash .ci/inspector write`. DO NOT EDIT.\n" + d.text
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, strings.ReplaceAll(string(got), "\r\n", "\n"), "run bash .ci/inspector write")
}

// declarations are the TypeScript interfaces of some Go structs.
type declarations struct {
	known map[reflect.Type]bool
	text  string
}

func (d *declarations) typeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool, reflect.String:
		return map[reflect.Kind]string{reflect.Bool: "boolean", reflect.String: "string"}[t.Kind()]
	case reflect.Pointer:
		return d.typeOf(t.Elem())
	case reflect.Slice, reflect.Array:
		return d.typeOf(t.Elem()) + "[]"
	case reflect.Map:
		return fmt.Sprintf("Record<string, %s>", d.typeOf(t.Elem()))
	case reflect.Struct:
		name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
		if !d.known[t] {
			d.known[t] = true
			members := d.membersOf(t)
			d.text += fmt.Sprintf("\ninterface %s {\n%s}\n", name, members)
		}
		return name
	}
	return "number"
}

func (d *declarations) membersOf(t reflect.Type) (members string) {
	for _, f := range reflect.VisibleFields(t) {
		switch kind := f.Type.Kind(); {
		case f.Anonymous:
		case strings.Contains(f.Tag.Get("json"), "omit"):
			members += fmt.Sprintf("  %s?: %s;\n", f.Name, d.typeOf(f.Type))
		case kind == reflect.Pointer || kind == reflect.Slice:
			members += fmt.Sprintf("  %s: %s | null;\n", f.Name, d.typeOf(f.Type))
		default:
			members += fmt.Sprintf("  %s: %s;\n", f.Name, d.typeOf(f.Type))
		}
	}
	return members
}
