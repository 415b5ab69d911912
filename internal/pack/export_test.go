package pack

import "testing"

// SetIdentityPackage makes path stand for the identity package until t ends.
func SetIdentityPackage(t *testing.T, path string) {
	old := identityPackage
	identityPackage = path
	t.Cleanup(func() { identityPackage = old })
}
