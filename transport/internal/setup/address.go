package setup

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// schemes are what each transport's addresses may start with.
var schemes = map[Kind][]string{
	KCP: {"kcp", "udp"},
	TCP: {"tcp"},
	WS:  {"ws", "wss", "http", "https"},
}

var errNoPort = errors.New(`missing port; write it as "host:7777"`)

// An address is what a user typed, taken apart.
type address struct {
	host    string // empty for none, or "*"
	port    uint16
	hasPort bool
	url     *url.URL // for ws only, with the scheme ws or wss and no host
}

// parseAddress reads "[scheme://]host[:port]" or a port alone. For ws, the rest of a URL may surround them.
func (o Options) parseAddress(text string) (a address, err error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL || strings.ContainsAny(scheme, "/?#") {
		scheme, rest, isURL = "", text, false
	}
	if scheme = strings.ToLower(scheme); isURL && !slices.Contains(schemes[o.Kind], scheme) {
		return a, o.Kind.wrongScheme(scheme)
	}
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	user, hostPort, path := rest[:start], rest[start:end], rest[end:]
	switch {
	case hostPort == "":
		return a, errors.New(`it has no host or port; write it as "host:7777"`)
	case o.Kind == WS:
		a.url, err = o.parseURL(scheme, user, path)
	case user != "" || path != "" && path != "/":
		err = errors.New("only a WebSocket address can have a user, a path or a query")
	}
	if err != nil {
		return a, err
	}
	host, port, err := splitHostPort(hostPort)
	if err != nil {
		return a, err
	}
	if a.host, a.hasPort = host, port != ""; a.hasPort {
		n, err := net.LookupPort(o.Kind.network(), port)
		if err != nil {
			return a, fmt.Errorf("the port %q is not a number from 1 to 65535", port)
		}
		a.port = uint16(n)
	}
	return a, nil
}

func (k Kind) wrongScheme(scheme string) error {
	for other, theirs := range schemes {
		if slices.Contains(theirs, scheme) {
			return fmt.Errorf("%s:// is for the transport %s", scheme, other)
		}
	}
	return fmt.Errorf("leave the scheme out, or use %s://", strings.Join(schemes[k], ":// or "))
}

func (o Options) parseURL(scheme, user, path string) (*url.URL, error) {
	switch {
	case scheme == "wss" || scheme == "https" || scheme == "" && o.TLS != nil:
		scheme = "wss"
	case o.TLS != nil:
		return nil, errors.New("it is not encrypted, yet Config.TLS is set; use wss://")
	default:
		scheme = "ws"
	}
	u, err := url.Parse(scheme + "://" + user + path)
	return u, errors.Unwrap(err) // the wrapper quotes the password
}

// splitHostPort is net.SplitHostPort, except that either part may stand alone, and that it checks the host.
func splitHostPort(s string) (host, port string, err error) {
	switch {
	case strings.Trim(s, "0123456789") == "":
		return "", s, nil
	case !strings.HasPrefix(s, "[") && strings.Count(s, ":") > 1:
		return "", "", errors.New(`too many colons; an IPv6 address goes in brackets, as in "[::1]:7777"`)
	case !strings.Contains(s, ":") || strings.HasSuffix(s, "]"):
		s += ":"
	}
	if host, port, err = net.SplitHostPort(s); err != nil {
		return "", "", errors.New(`its brackets are misplaced; write it as "[::1]:7777"`)
	}
	host = strings.Replace(host, "%25", "%", 1) // a URL's spelling of a zone
	if _, err := netip.ParseAddr(host); err == nil {
		return host, port, nil
	}
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case host == "" || host == "*":
		return "", port, nil
	case strings.Trim(host, "0123456789.") == "" || strings.ContainsFunc(host, foreign):
		return "", "", fmt.Errorf("%q is not a host name or an IP address", host)
	}
	return host, port, nil
}

// ListenAddress turns what a user passed to Listen into an address for package net.
// As there, an empty address or an empty port after a colon means any free port.
func (o Options) ListenAddress(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	a, err := o.parseAddress(text)
	switch {
	case err != nil:
	case !a.hasPort && !strings.HasSuffix(text, ":"):
		err = errNoPort
	case a.url != nil && a.url.Scheme == "wss" && o.TLS == nil:
		err = errors.New("it is encrypted, yet Config.TLS is not set")
	default:
		return net.JoinHostPort(a.host, strconv.Itoa(int(a.port))), nil
	}
	return "", o.Kind.Wrap(badAddress(text, err))
}

// badAddress quotes the address, but not what may be a password in it.
func badAddress(text string, cause error) error {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		text = "..." + text[at:]
	}
	return fmt.Errorf("address %q: %w", text, cause)
}
