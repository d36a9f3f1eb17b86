package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// policy lets a page load only this server's own files, and nothing inline.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guardRequests passes on only the requests that the dashboard's own pages, or someone who has its address, can make.
//
// The token is the first part of every path. A cookie would also go to each
// other server on this machine, since cookies do not tell ports apart.
func guardRequests(token string, next http.Handler) http.Handler {
	next = http.StripPrefix("/"+token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Referrer-Policy", "same-origin") // no-referrer would blank the Origin of our own forms.
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		given, _, more := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 || !isLoopbackHost(r.Host) || !isSameOrigin(r):
			http.Error(w, "Open the whole address that kata ui printed. It changes each time that kata ui starts.", http.StatusForbidden)
		case !more:
			http.Redirect(w, r, "/"+token+"/", http.StatusSeeOther)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopbackHost reports whether a Host header names this machine. Any port will do, so that a forwarded one works.
func isLoopbackHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "::1" || strings.EqualFold(name, "localhost")
}

// isSameOrigin reports whether a request comes from the dashboard, or is a link to it being followed.
func isSameOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin == "http://"+r.Host
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "cross-site" && site != "same-site" || r.Header.Get("Sec-Fetch-Dest") == "document"
}
