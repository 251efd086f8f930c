package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickwire/tickwire"
)

// maxBanFileBytes bounds the size of a ban file.
const maxBanFileBytes = 16 << 20

// Bans is a ban file. Each line is name@address, and the first that matches decides:
//
//	~admin@*          # ~ allows
//	*@203.0.113.0/24
//	spam*@*
//	mallory@198.51.100.*
//
// It is safe for concurrent use. A nil *Bans bans nobody.
type Bans struct {
	path  string
	rules atomic.Pointer[banRules]
}

type banRules []banRule

type banRule struct {
	allow bool
	name  string       // folded, with * for any run of characters
	from  netip.Prefix // zero for any address
}

// LoadBans reads a ban file. A line at fault is named in an error that matches [ErrInvalid].
func LoadBans(path string) (*Bans, error) {
	b := &Bans{path: path}
	if err := b.Reload(); err != nil {
		return nil, err
	}
	return b, nil
}

// Reload reads the file again. If it fails, the rules stay as they were.
// A [Service] then drops the clients that are now banned.
func (b *Bans) Reload() error {
	f, err := os.Open(b.path)
	if err != nil {
		return fmt.Errorf("login: reading bans: %w", err)
	}
	decoded := transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxBanFileBytes+1))
	err = errors.Join(err, f.Close())
	if err != nil {
		return fmt.Errorf("login: reading bans: %w", err)
	}
	if len(text) > maxBanFileBytes {
		return fmt.Errorf("%w ban file %s: it may have at most %d bytes", ErrInvalid, b.path, maxBanFileBytes)
	}
	rules, err := parseBans(string(text))
	if err != nil {
		return fmt.Errorf("%w ban file %s:%w", ErrInvalid, b.path, err)
	}
	b.rules.Store(&rules)
	return nil
}

// Banned reports whether a name is banned at an address. With no name, as when
// a client connects, it reports whether every name is.
func (b *Bans) Banned(name string, addr netip.Addr) bool {
	rules := b.current()
	if rules == nil {
		return false
	}
	key, addr := foldName(name), addr.Unmap().WithZone("")
	for _, rule := range *rules {
		if rule.from.IsValid() && !rule.from.Contains(addr) {
			continue
		}
		if name == "" && rule.allow {
			return false // it may be the one who is allowed
		}
		// Patterns hold no special character but *, so they are well formed.
		if match, _ := path.Match(rule.name, key); match {
			return !rule.allow
		}
	}
	return false
}

// Admit is for [tickwire.ServerConfig.Admit]. It turns away a banned address before it takes a slot.
func (b *Bans) Admit(_ context.Context, a *tickwire.Applicant) error {
	if b.Banned("", a.Addr.Addr()) {
		return ErrBanned
	}
	return nil
}

func (b *Bans) current() *banRules {
	if b == nil {
		return nil
	}
	return b.rules.Load()
}

func parseBans(text string) (banRules, error) {
	var rules banRules
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		rule, err := parseBan(line)
		if err != nil {
			return nil, fmt.Errorf("%d: %.100q: %w", i+1, line, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseBan(line string) (banRule, error) {
	line, allow := strings.CutPrefix(line, "~")
	name, address, ok := strings.Cut(line, "@")
	if !ok {
		return banRule{}, errors.New("want name@address, with * for any name or any address")
	}
	name = foldName(strings.TrimSpace(name))
	if strings.ContainsRune(name, '\uFFFD') {
		return banRule{}, errors.New("the name is not UTF-8; save the file as UTF-8")
	}
	if name == "" || strings.ContainsFunc(strings.ReplaceAll(name, "*", ""), notInNames) {
		return banRule{}, errors.New("want a name of letters, digits, hyphens, underscores and * before the @")
	}
	from, ok := parseBanAddress(strings.TrimSpace(address))
	if !ok {
		return banRule{}, errors.New("want *, an IP address, or a range such as 192.0.2.0/24 or 192.0.2.* after the @")
	}
	return banRule{allow, name, from}, nil
}

func parseBanAddress(text string) (netip.Prefix, bool) {
	if text == "*" {
		return netip.Prefix{}, true
	}
	if strings.HasSuffix(text, "*") {
		text = wildcardToCIDR(text)
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap()
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if err == nil && prefix.Addr().Is4In6() {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix, err == nil && prefix.IsValid()
}

// wildcardToCIDR rewrites "10.1.*", "10.1.*.*" or "2001:db8:*". It returns other forms as they are.
func wildcardToCIDR(text string) string {
	separator, groups, groupBits := ".", 4, 8
	if strings.Contains(text, ":") {
		separator, groups, groupBits = ":", 8, 16
	}
	parts := strings.Split(text, separator)
	if len(parts) > groups || strings.Contains(text, "::") {
		return text
	}
	for len(parts) > 0 && parts[len(parts)-1] == "*" {
		parts = parts[:len(parts)-1]
	}
	bits := len(parts) * groupBits
	for len(parts) < groups {
		parts = append(parts, "0")
	}
	return fmt.Sprintf("%s/%d", strings.Join(parts, separator), bits)
}
