package codegen

import (
	"slices"
	"strings"
	"unicode"
)

// tsGlobals are the names that generated code needs for itself.
var tsGlobals = []string{"Date", "ReadonlyMap", "ReadonlySet", "Readonly", "Record", "Uint8Array", "Object", "Symbol"}

// tsObjectMembers are those of every JavaScript object, and the one that would pass it off as a promise.
var tsObjectMembers = []string{
	"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf", "then",
}

// tsIdentityMembers are those of the client's class Identity.
var tsIdentityMembers = slices.Concat(tsObjectMembers, []string{
	"netId", "isSpawned", "isOwned", "isBorn", "isReplaying", "team", "scene", "parent", "children", "position", "rotation",
	"yaw", "facing", "localPosition", "localRotation", "localYaw", "teleport", "onChange", "onEdit",
})

// tsNames returns the name of each declaration, by its Ident.
func tsNames(m *model) map[string]string {
	names := map[string]string{}
	for _, ident := range m.idents() {
		names[ident] = tsAvoid(ident, tsGlobals)
	}
	return names
}

// tsAvoid puts an underscore after a name that is taken. No Ident has one.
func tsAvoid(name string, taken []string) string {
	if slices.Contains(taken, name) {
		return name + "_"
	}
	return name
}

// tsProperties returns the property of each field.
func tsProperties[F any](fields []F, ident func(F) string, taken []string) (properties []string) {
	for _, f := range fields {
		properties = append(properties, tsAvoid(tsCamelCase(ident(f)), taken))
	}
	return properties
}

// tsCamelCase lowers the first word, which may be an initialism: HP is hp, HPMax hpMax, and IDs ids.
func tsCamelCase(ident string) string {
	letters := []rune(ident)
	n := slices.IndexFunc(letters, func(r rune) bool { return !unicode.IsUpper(r) })
	switch {
	case n < 0:
		n = len(letters)
	case n > 1 && unicode.IsLower(letters[n]) && string(letters[n:]) != "s":
		n--
	}
	return strings.ToLower(string(letters[:n])) + string(letters[n:])
}
