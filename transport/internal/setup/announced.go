package setup

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
)

// Announced returns the address to dial for one that a host announced from the IP address from.
// It may be any transport's. An empty or unspecified host in it stands for from.
func Announced(text string, from netip.Addr) (string, error) {
	text = strings.TrimSpace(text)
	scheme, _, isURL := strings.Cut(strings.ToLower(text), "://")
	o := Options{Kind: TCP}
	for kind, theirs := range schemes {
		if isURL && slices.Contains(theirs, scheme) || !isURL && kind == WS && strings.Contains(strings.TrimSuffix(text, "/"), "/") {
			o.Kind = kind
		}
	}
	t, err := o.parseTargetAt(text, from.String())
	if err != nil {
		return "", err
	}
	ip, _ := netip.ParseAddr(t.Host)
	switch {
	case (ip.IsLoopback() || strings.EqualFold(t.Host, "localhost")) && !from.IsLoopback():
		return "", badAddress(text, errors.New("it is for another machine's own use"))
	case t.URL != nil && t.URL.User != nil:
		return "", badAddress(text, errors.New("everybody on the network could read its user and password"))
	case t.URL != nil:
		return t.URL.String(), nil
	case isURL:
		return scheme + "://" + t.String(), nil
	}
	return t.String(), nil
}
