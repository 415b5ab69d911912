package pack

import "reflect"

// identityPackage is known by its path because it imports this package. It is
// a variable for the tests.
var identityPackage = "github.com/kagami/kagami/identity"

// isReplicated reports whether t is identity.Identity or a struct that embeds it.
func isReplicated(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	_, ok := reflect.PointerTo(t).MethodByName("NetID")
	return ok && embedsIdentity(t, map[reflect.Type]bool{})
}

func embedsIdentity(t reflect.Type, seen map[reflect.Type]bool) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || seen[t] {
		return false
	}
	seen[t] = true
	if t.Name() == "Identity" && t.PkgPath() == identityPackage {
		return true
	}
	for f := range t.Fields() {
		if f.Anonymous && embedsIdentity(f.Type, seen) {
			return true
		}
	}
	return false
}
