package login

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tickwire/tickwire"
)

func loadText(t *testing.T, text string) (*Bans, error) {
	file := filepath.Join(t.TempDir(), "bans")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return LoadBans(file)
}

func TestBanFile(t *testing.T) {
	sample, err := os.ReadFile("testdata/bans.txt")
	require.NoError(t, err)
	text := string(sample)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for form, text := range map[string]string{
		"plain": text, "bom": "\uFEFF" + text, "utf-16": utf16, "upper": strings.ToUpper(text),
		"crlf": strings.ReplaceAll(text, "\n", " \r\n\r\n"), "cr": strings.ReplaceAll(text, "\n", "\r"),
	} {
		bans, err := loadText(t, text)
		require.NoError(t, err, form)
		for who, want := range map[string]bool{
			"ada@192.0.2.1":          false,
			"ada@203.0.113.9":        true,
			"ada@::ffff:203.0.113.9": true,
			"Warden@203.0.113.7":     false,
			"warden@203.0.113.8":     true,
			"@203.0.113.7":           false,
			"@203.0.113.8":           true,
			"SPAM@192.0.2.1":         true,
			"spammer@::1":            true,
			"nospam@192.0.2.1":       false,
			"@192.0.2.1":             false,
			"ZOË@198.51.100.200":     true,
			"zoë@198.51.101.1":       false,
			"ada@2001:db8:1::5%eth0": true,
			"ada@2001:db8:2::5":      false,
		} {
			name, addr, _ := strings.Cut(who, "@")
			assert.Equal(t, want, bans.Banned(name, netip.MustParseAddr(addr)), "%s in the %s file", who, form)
		}
		assert.ErrorIs(t, bans.Admit(t.Context(), &tickwire.Applicant{Addr: netip.MustParseAddrPort("203.0.113.8:1")}), ErrBanned)
		assert.NoError(t, bans.Admit(t.Context(), &tickwire.Applicant{Addr: netip.MustParseAddrPort("192.0.2.1:1"), Name: "spam"}))
	}
}

func TestBanAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"10.*": "10.0.0.0/8", "10.1.*.*": "10.1.0.0/16", "*.*.*.*": "0.0.0.0/0", "2001:db8:*": "2001:db8::/32",
		"::ffff:10.0.0.1": "10.0.0.1/32", "::ffff:10.0.0.0/104": "10.0.0.0/8",
	} {
		prefix, ok := parseBanAddress(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, prefix.String())
	}
}

func TestBadBanLines(t *testing.T) {
	for _, line := range []string{
		"ada", "@*", "ada@", "a b@*", "a?@*", "zo\xeb@*", "~~a@*", "a@example.com", "a@10.*.0.1", "a@10.1*", "a@10.0.0.0/33",
		"a@1.2.3.4.*", "a@2001::*", "a@1.2.3.4:27015", "a@::ffff:0.0.0.0/8",
	} {
		_, err := loadText(t, "# first\n\n"+line)
		assert.ErrorContains(t, err, "bans:3:", line)
	}
	_, err := LoadBans(filepath.Join(t.TempDir(), "missing"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
