package emulator

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// apiPrefix is that of GitHub Enterprise Server.
const apiPrefix = "/api/v3"

// Repository is a new repository of the emulator, behind its own proxy.
type Repository struct {
	// Name is OWNER/REPO.
	Name, APIURL string

	t        testing.TB
	emulator *Emulator
	mu       sync.Mutex
	features features
	requests []Request
	injector Injector
}

// Request is one that the program under test made.
type Request struct {
	Method, Path string
	Body         Object
}

// Fault replaces the proxy's handling of a request.
type Fault struct {
	// Status, Header and Message are sent, and the request is not applied.
	Status  int
	Header  http.Header
	Message string
	// Without a Status the request is applied, AfterApply is called, and the connection is closed with no response.
	AfterApply func()
}

// Injector returns the fault for a request, or nil. index counts from the last call of TakeRequests.
type Injector func(index int, request Request) *Fault

var repositoryCount atomic.Int64

// NewRepository creates a public repository, with Member and Reader as collaborators.
func (e *Emulator) NewRepository(t testing.TB) *Repository {
	t.Helper()
	name := fmt.Sprint("widgets-", repositoryCount.Add(1))
	r := &Repository{Name: Owner + "/" + name, t: t, emulator: e, features: newFeatures()}
	if created := e.sendRequest(Owner, http.MethodPost, "/user/repos", Object{"name": name, "auto_init": true}); created.status != http.StatusCreated {
		t.Fatalf("creating a repository: %v", created.body)
	}
	r.Call(Owner, "PUT /collaborators/"+Member, Object{"permission": "push"})
	r.Call(Owner, "PUT /collaborators/"+Reader, Object{"permission": "pull"})
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.APIURL = server.URL + apiPrefix
	return r
}

// Call makes a request, such as "POST /issues", as a user of the repository. It must succeed.
func (r *Repository) Call(login, route string, body Object) any {
	r.t.Helper()
	result, status := r.TryCall(login, route, body)
	if status >= http.StatusBadRequest {
		r.t.Fatalf("%s: HTTP %d: %v", route, status, result)
	}
	return result
}

// TryCall is Call for a request that may fail.
func (r *Repository) TryCall(login, route string, body Object) (result any, status int) {
	method, path, _ := strings.Cut(route, " ")
	address, _ := url.Parse("/repos/" + r.Name + path) // The test wrote it.
	var decoded Object
	_ = json.Unmarshal(encodeJSON(body), &decoded)
	r.mu.Lock()
	defer r.mu.Unlock()
	received := r.applyRequest(login, method, address, decoded)
	_ = json.Unmarshal(encodeResponse(received.body), &result)
	return result, received.status
}

// SetInjector replaces the injector, which may be nil.
func (r *Repository) SetInjector(injector Injector) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.injector = injector
}

// TakeRequests returns the requests since its last call.
func (r *Repository) TakeRequests() (requests []Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests, r.requests = r.requests, nil
	return requests
}

// encodeResponse truncates times to seconds, as GitHub does.
func encodeResponse(body any) []byte {
	return millisecondPattern.ReplaceAll(encodeJSON(body), []byte(`${1}Z"`))
}

var millisecondPattern = regexp.MustCompile(`(_at":"[^".]+)\.\d+Z"`)

func (r *Repository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	address, _ := url.Parse(strings.TrimPrefix(request.URL.RequestURI(), apiPrefix)) // The server has parsed it.
	var body Object
	_ = json.NewDecoder(request.Body).Decode(&body) // Validation reports a missing body.
	if err := r.emulator.description.validateRequest(request.Method, address, body); err != nil && !strings.HasPrefix(address.Path, "/repositories/") {
		r.t.Errorf("invalid request %s %s: %v", request.Method, address, err)
	}
	logged := Request{request.Method, strings.TrimPrefix(address.Path, "/repos/"+r.Name), body}
	r.mu.Lock()
	index, injector := len(r.requests), r.injector
	r.requests = append(r.requests, logged)
	r.mu.Unlock()
	var fault *Fault
	if injector != nil {
		fault = injector(index, logged)
	}
	result := newErrorResponse(http.StatusUnauthorized, "Bad credentials")
	if login := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "); fault != nil && fault.Status != 0 {
		result = response{fault.Status, fault.Header, Object{"message": fault.Message}}
	} else if slices.Contains([]string{Owner, Member, Reader, Stranger}, login) {
		r.mu.Lock()
		result = r.applyRequest(login, request.Method, address, body)
		r.mu.Unlock()
	}
	if fault != nil && fault.Status == 0 {
		fault.AfterApply()
		panic(http.ErrAbortHandler)
	}
	writeResponse(w, request, result)
}

func writeResponse(w http.ResponseWriter, request *http.Request, result response) {
	for name, values := range result.header {
		w.Header()[name] = values
	}
	data := encodeResponse(result.body)
	if request.Method == http.MethodGet && result.status == http.StatusOK {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(data))
		if w.Header().Set("ETag", etag); request.Header.Get("If-None-Match") == etag {
			result.status = http.StatusNotModified
		}
	}
	w.WriteHeader(result.status)
	_, _ = w.Write(data) //nolint:gosec // a test's server
}
