package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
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
//	id:steam:76561198000000000@*   # an outside account
//
// It is safe for concurrent use. A nil *Bans bans nobody.
type Bans struct {
	path  string
	rules atomic.Pointer[banRules]
}

type banRules []banRule

type banRule struct {
	allow bool
	name  string       // folded, with * for any run of characters; or an outside account's, exactly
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

// Banned reports whether a name is banned at an address. With no name, as when a client connects, it reports whether
// all names are banned at that address. The name may be any that [Service.Account] returns.
func (b *Bans) Banned(name string, addr netip.Addr) bool { return b.bans(name, "", addr) }

// bans is Banned for an account that may be an outside one, and so go by another name.
func (b *Bans) bans(account, shownName string, addr netip.Addr) bool {
	rules := b.current()
	if rules == nil {
		return false
	}
	outside := strings.HasPrefix(account, outsidePrefix)
	if !outside {
		shownName = account
	}
	// To path.Match a slash is special, and no pattern has one.
	key, addr := strings.ReplaceAll(foldName(shownName), "/", " "), addr.Unmap().WithZone("")
	for _, rule := range *rules {
		if rule.from.IsValid() && !rule.from.Contains(addr) {
			continue
		}
		if account == "" && rule.allow {
			return false // it may be the one who is allowed
		}
		var match bool
		switch {
		case strings.HasPrefix(rule.name, outsidePrefix):
			match = rule.name == account
		case outside && rule.allow:
			match = rule.name == "*" // anyone can go by the name that is allowed
		default:
			match, _ = path.Match(rule.name, key) // patterns hold no special character but *, so they are well formed
		}
		if match {
			return !rule.allow
		}
	}
	return false
}

// Admit is for [tickwire.ServerConfig.Admit]. It turns away a banned address before it takes a slot, with [ErrBanned].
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
	at := strings.LastIndexByte(line, '@') // an id may hold one too
	if at < 0 {
		return banRule{}, errors.New("want name@address, with * for any name or any address")
	}
	name, err := parseBanName(strings.TrimSpace(line[:at]))
	if err != nil {
		return banRule{}, err
	}
	from, ok := parseBanAddress(strings.TrimSpace(line[at+1:]))
	if !ok {
		return banRule{}, errors.New("want *, an IP address, or a range such as 192.0.2.0/24 or 192.0.2.* after the @")
	}
	return banRule{allow, name, from}, nil
}

func parseBanName(text string) (string, error) {
	if strings.ContainsRune(text, '\uFFFD') {
		return "", errors.New("the name is not UTF-8; save the file as UTF-8")
	}
	if strings.HasPrefix(text, outsidePrefix) {
		account, err := url.PathUnescape(text)
		if err != nil || text == outsidePrefix || strings.Contains(text, "*") {
			return "", errors.New("want one whole id after id:, with %25 for %, %23 for # and %2A for *")
		}
		return account, nil
	}
	name := foldName(text)
	if name == "" || strings.ContainsFunc(strings.ReplaceAll(name, "*", ""), notInNames) {
		return "", errors.New("want a name of letters, digits, hyphens, underscores and * before the @")
	}
	return name, nil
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
