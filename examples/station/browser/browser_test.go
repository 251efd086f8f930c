package browser_test

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/browser"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/replication"
)

const title = `<b>"My" station</b>`

func newPage(t *testing.T) http.Handler {
	schema, err := replication.NewSchema(game.Register)
	require.NoError(t, err)
	page, err := browser.Handler(title, schema)
	require.NoError(t, err)
	return page
}

func get(page http.Handler, url string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	page.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, url, nil))
	return answer
}

func TestEveryModuleIsServedAndNoneMakesMarkup(t *testing.T) {
	page, modules := newPage(t), 0
	require.NoError(t, fs.WalkDir(os.DirFS("page"), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".js" {
			modules++
			answer := get(page, "http://localhost/"+name)
			assert.Equal(t, http.StatusOK, answer.Code, name)
			assert.Contains(t, answer.Header().Get("Content-Type"), "javascript", name)
			assert.NotRegexp(t, `innerHTML|outerHTML|insertAdjacentHTML|document\.write|https?://`, answer.Body.String(), name)
		}
		return err
	}))
	assert.Positive(t, modules)
}

func TestThePageIsToldTheTitleAndTheSchema(t *testing.T) {
	var about struct {
		Title  string
		Schema json.RawMessage
	}
	require.NoError(t, json.Unmarshal(get(newPage(t), "http://localhost/station.json").Body.Bytes(), &about))
	assert.Equal(t, title, about.Title)
	assert.Contains(t, string(about.Schema), `"Shuttle"`)
}

func TestThePolicyAllowsOnlyThePagesOwnHost(t *testing.T) {
	page := newPage(t)
	for host, want := range map[string]string{
		"127.0.0.1:8080": "https://127.0.0.1:*", "example.com": "https://example.com:*", "[::1]:8080": "https:", "a;b": "https:",
	} {
		policy := get(page, "http://"+host+"/").Header().Get("Content-Security-Policy")
		assert.Contains(t, policy, "default-src 'none'; script-src 'self';")
		assert.Contains(t, policy, "connect-src 'self' "+want+";")
	}
}
