//go:build live

package notify_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/fixtures/forgelab"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/gitea"
	"github.com/quotabot/quotabot/notify/github"
)

// The other faults never reach the server, so a real one adds nothing to them.
var faultsAfterTheCall = map[string]flaky.Fault{"a time-out after the call": flaky.LostReply, "a crash": crash}

func TestLiveGitea(t *testing.T) {
	newHost := func(t *testing.T) host {
		r := forgelab.OnGitea(t)
		return host{r, r.Name, forgelab.Main, func(url string) (forge.Site, error) { return gitea.New(url, r.BotToken), nil }}
	}
	for name, play := range layoutPlays {
		t.Run(name, func(t *testing.T) { play(newForgeDesk(t, newHost(t))) })
	}
	// The rest of the mending contract asks nothing more of a server.
	for name, play := range map[string]func(forgeDesk){
		"a conflict": conflict, "a push at the last moment": pushAtTheLastMoment, "another value": anotherValue,
		"reopened": reopened, "merged after a cancellation": mergedAfterACancellation,
	} {
		t.Run("mending/"+name, func(t *testing.T) { play(askedOn(newHost)(t).approved()) })
	}
	forgeContract(t, newHost, faultsAfterTheCall)
}

func TestLiveEmulate(t *testing.T) {
	options := func(url string) github.Options { return github.Options{APIURL: url} }
	t.Run("forge", func(t *testing.T) {
		forgeContract(t, func(t *testing.T) host {
			r := forgelab.OnEmulate(t)
			return host{r, r.Name, forgelab.Main, func(url string) (forge.Site, error) {
				return github.New(github.Options{APIURL: url, Token: r.BotToken})
			}}
		}, faultsAfterTheCall)
	})
	t.Run("tracker", func(t *testing.T) {
		trackerContract(t, func(t *testing.T) (site, newTracker, string) {
			r := forgelab.OnEmulate(t)
			return r, gitHubIssues(r.Name, options), r.BotToken
		})
	})
}

// TestSampleOfGitHubsDescription holds all that passes between the bot and the fake against GitHub's own OpenAPI.
func TestSampleOfGitHubsDescription(t *testing.T) {
	description, err := openapi3.NewLoader().LoadFromFile(filepath.Join(os.Getenv("QUOTABOT_SHARED"), "thirdparty", "github", "openapi-subset.json"))
	if err != nil {
		t.Fatal(err)
	}
	j := &judge{t: t, description: description, seen: map[string]bool{}}
	for _, item := range description.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, response := range operation.Responses.Map() {
				if media := response.Value.Content.Get("application/json"); media != nil {
					onlyKnownFields(media.Schema, map[*openapi3.Schema]bool{})
				}
			}
		}
	}
	newHost := func(t *testing.T) host {
		h := fakeHosts()["GitHub"](t)
		h.repository = judged{h.repository, j}
		return h
	}
	forgeContract(t, newHost, faultsAfterTheCall)
	t.Run("mending", func(t *testing.T) { mendingContract(t, askedOn(newHost)) })
	trackerContract(t, func(*testing.T) (site, newTracker, string) {
		return judged{forgefake.New(), j}, gitHubIssues(forgefake.Repository, func(url string) github.Options { return github.Options{URL: url} }), forgefake.Token
	})
	t.Logf("checked: %q", slices.Sorted(maps.Keys(j.seen)))
	if len(j.seen) < 10 {
		t.Errorf("only %d operations were checked", len(j.seen))
	}
}

// onlyKnownFields lets a reply leave out what the bot does not read, but have no field that GitHub's lacks.
func onlyKnownFields(ref *openapi3.SchemaRef, done map[*openapi3.Schema]bool) {
	if ref == nil || done[ref.Value] {
		return
	}
	s := ref.Value
	done[s], s.Required, s.Discriminator = true, nil, nil
	if s.AnyOf, s.OneOf = append(s.AnyOf, s.OneOf...), nil; len(s.Properties) > 0 {
		s.AdditionalProperties = openapi3.AdditionalProperties{Has: new(false)}
	}
	for _, inner := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, s.AllOf, openapi3.SchemaRefs{s.Items}) {
		onlyKnownFields(inner, done)
	}
}

type judge struct {
	t           *testing.T
	description *openapi3.T

	mu   sync.Mutex // guards seen
	seen map[string]bool
}

// undescribed are the calls that the subset leaves out, and git's own push.
var undescribed = regexp.MustCompile(`^(POST /[^/]+/[^/]+\.git/git-receive-pack|GET /repos/[^/]+/[^/]+/issues(/\d+(/comments)?)?|GET /repos/[^/]+/[^/]+/git/trees/\w+|PATCH /repos/[^/]+/[^/]+/pulls/\d+|POST /repos/[^/]+/[^/]+/issues/\d+/labels)$`)

// route matches by hand, as a file's path and a branch's name hold slashes.
func (j *judge) route(method, path string) (*routers.Route, map[string]string) {
	for template, item := range j.description.Paths.Map() {
		pattern := regexp.MustCompile(`\{(path|ref|branch)\}`).ReplaceAllString(template, `(?P<$1>.+)`)
		matcher := regexp.MustCompile("^" + regexp.MustCompile(`\{(\w+)\}`).ReplaceAllString(pattern, `(?P<$1>[^/]+)`) + "$")
		if match, operation := matcher.FindStringSubmatch(path), item.GetOperation(method); match != nil && operation != nil {
			parameters := map[string]string{}
			for i, name := range matcher.SubexpNames() {
				parameters[name] = match[i]
			}
			return &routers.Route{Spec: j.description, Path: template, PathItem: item, Method: method, Operation: operation}, parameters
		}
	}
	return nil, nil
}

type judged struct {
	repository
	*judge
}

func (j judged) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, forgefake.GitHubAPI)
	route, parameters := j.route(r.Method, path)
	if route == nil {
		if j.repository.ServeHTTP(w, r); !undescribed.MatchString(r.Method + " " + path) {
			j.t.Errorf("GitHub has no %s %s", r.Method, path)
		}
		return
	}
	options := &openapi3filter.Options{IncludeResponseStatus: true, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route, Options: options}
	if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil {
		j.t.Errorf("%s %s: %.300s", r.Method, path, err)
	}
	reply := httptest.NewRecorder()
	j.repository.ServeHTTP(reply, r)
	if err := openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())), Options: options,
	}); err != nil {
		j.t.Errorf("the reply to %s %s: %.300s", r.Method, path, err)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
	j.mu.Lock()
	defer j.mu.Unlock()
	j.seen[route.Method+" "+route.Path] = true
}
