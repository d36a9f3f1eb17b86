// Package emulator runs the npm package emulate as a GitHub for tests. A proxy in front of it validates
// each request against GitHub's OpenAPI description, adds the features that it lacks, and injects faults.
package emulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"
)

// The users. Each one's token is its login. Owner owns every repository, and Member has write access.
const (
	Owner    = "owner"
	Member   = "member"
	Reader   = "reader"
	Stranger = "stranger"
	// App is shown as a bot.
	App = "app"
)

// tokensPerUser spreads requests over tokens, since the emulator limits each to 5,000 an hour.
const tokensPerUser = 64

// Emulator is the running process.
type Emulator struct {
	cmd          *exec.Cmd
	home, url    string
	description  *description
	requestCount atomic.Int64
}

// Start runs the emulator that npm installed in directory.
func Start(directory string) (*Emulator, error) {
	modules := filepath.Join(directory, "node_modules")
	listener, errListen := net.Listen("tcp", "127.0.0.1:0")
	home, errHome := os.MkdirTemp("", "emulator")
	if err := errors.Join(errListen, errHome); err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close()
	e := &Emulator{home: home, url: "http://127.0.0.1:" + port}
	if err := os.WriteFile(filepath.Join(home, "seed.json"), buildSeed(), 0o600); err != nil {
		return nil, err
	}
	e.cmd = exec.Command("node", filepath.Join(modules, "emulate", "dist", "index.js"), //nolint:gosec // the test's own directory
		"start", "--service", "github", "--host", "127.0.0.1", "--port", port, "--seed", "seed.json")
	e.cmd.Dir, e.cmd.Env, e.cmd.Stderr = home, []string{"HOME=" + home}, os.Stderr
	err := e.cmd.Start()
	if err != nil {
		return nil, err
	}
	if e.description, err = loadDescription(filepath.Join(modules, "@octokit", "openapi", "generated", "api.github.com.json")); err != nil {
		e.Stop()
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if e.sendRequest(Owner, http.MethodGet, "/user", nil).status == http.StatusOK {
			return e, nil
		}
	}
	e.Stop()
	return nil, errors.New("the emulator did not start within a minute")
}

func buildSeed() []byte {
	tokens, users := Object{}, []Object{}
	for _, login := range []string{Owner, Member, Reader, Stranger, App} {
		users = append(users, Object{"login": login})
		for i := range tokensPerUser {
			tokens[fmt.Sprint(login, i)] = Object{"login": login, "scopes": []string{"repo", "user"}}
		}
	}
	return encodeJSON(Object{"tokens": tokens, "github": Object{"users": users}})
}

// Stop ends the process.
func (e *Emulator) Stop() {
	_ = e.cmd.Process.Kill()
	_ = e.cmd.Wait()
	_ = os.RemoveAll(e.home)
}

// Object is a JSON object.
type Object = map[string]any

// response has a decoded JSON body.
type response struct {
	status int
	header http.Header
	body   any
}

func newResponse(status int, body any) response { return response{status, http.Header{}, body} }

func newErrorResponse(status int, message string) response {
	return newResponse(status, Object{"message": message})
}

func (r response) getObject() Object {
	object, _ := r.body.(Object)
	return object
}

func encodeJSON(value any) []byte {
	data, _ := json.Marshal(value) // The values are JSON.
	return data
}

func (e *Emulator) sendRequest(login, method, path string, body Object) response {
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(encodeJSON(body))
	}
	request, err := http.NewRequestWithContext(context.Background(), method, e.url+path, content)
	if err != nil {
		return newErrorResponse(http.StatusBadGateway, err.Error())
	}
	request.Header.Set("Authorization", fmt.Sprint("Bearer ", login, e.requestCount.Add(1)%tokensPerUser))
	received, err := http.DefaultClient.Do(request)
	if err != nil {
		return newErrorResponse(http.StatusBadGateway, err.Error())
	}
	defer received.Body.Close()
	result := newResponse(received.StatusCode, nil)
	result.header["Link"] = received.Header["Link"]
	_ = json.NewDecoder(received.Body).Decode(&result.body) // Some responses have no body.
	return result
}
