// Package s3server runs an in-memory S3 endpoint on loopback that can be told to
// deny access, as S3 does: in its wire format, with fresh ids on every answer.
package s3server

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// A Server is a running S3 endpoint. It accepts any credentials.
type Server struct {
	http    *httptest.Server
	storage http.Handler
	denial  atomic.Pointer[func() (code, message string)]
	calls   atomic.Int64
}

// Start starts a server with no buckets. The caller must call [Server.Stop].
func Start() *Server {
	s := &Server{storage: gofakes3.New(s3mem.New()).Server()}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Stop stops the server.
func (s *Server) Stop() { s.http.Close() }

// URL returns the server's address.
func (s *Server) URL() string { return s.http.URL }

// Client returns an AWS SDK client for the server. It has dummy credentials and
// loads no AWS configuration.
func (s *Server) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.http.URL,
		UsePathStyle: true,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
		HTTPClient:   s.http.Client(),
	})
}

// Deny answers every call from now on with AccessDenied. Each answer's text
// comes from a call of message.
func (s *Server) Deny(message func() string) {
	s.Fail(func() (string, string) { return "AccessDenied", message() })
}

// Fail is like [Server.Deny], but failure chooses the error code too.
func (s *Server) Fail(failure func() (code, message string)) { s.denial.Store(&failure) }

// Allow ends a denial.
func (s *Server) Allow() { s.denial.Store(nil) }

// Calls returns how many calls the server has had, denied ones included.
func (s *Server) Calls() int64 { return s.calls.Load() }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.calls.Add(1)
	if failure := s.denial.Load(); failure != nil {
		code, message := (*failure)()
		writeForbidden(w, code, message)
		return
	}
	s.storage.ServeHTTP(w, r)
}

type errorBody struct {
	XMLName   xml.Name `xml:"Error"`
	Code      string
	Message   string
	RequestID string `xml:"RequestId"`
	HostID    string `xml:"HostId"`
}

func writeForbidden(w http.ResponseWriter, code, message string) {
	host := make([]byte, 56)
	rand.Read(host)
	body := errorBody{
		Code:      code,
		Message:   message,
		RequestID: rand.Text()[:16],
		HostID:    base64.StdEncoding.EncodeToString(host),
	}
	w.Header().Set("Content-Type", "application/xml")
	w.Header().Set("X-Amz-Request-Id", body.RequestID)
	w.Header().Set("X-Amz-Id-2", body.HostID)
	w.WriteHeader(http.StatusForbidden)
	_ = xml.NewEncoder(w).Encode(body) // Fails only if the client has gone.
}
