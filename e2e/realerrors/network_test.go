package realerrors

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/uuid"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func get(client *http.Client, url string) func() error {
	return func() error {
		resp, err := client.Get(url)
		if err == nil {
			_, err = io.Copy(io.Discard, resp.Body)
			_ = resp.Body.Close()
		}
		return err
	}
}

func TestHTTPReset(t *testing.T) {
	reset := func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
	one, other := serve(t, reset), serve(t, reset)
	// The URL is the same for both, so that only the server's port in the socket's error tells them apart.
	via := func(server *httptest.Server) func() error {
		return get(&http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}}}, one.URL)
	}

	if err := checkNoisy(t, via(one), via(other)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the errno is out of reach in %#v", err)
	}
}

func TestHTTPTimeout(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	const patience = 200 * time.Millisecond

	t.Run("Socket", func(t *testing.T) {
		client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return conn, conn.SetReadDeadline(time.Now().Add(patience))
		}}}
		if err := checkNoisy(t, get(client, server.URL+"/a"), get(client, server.URL+"/b")); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the timeout is out of reach in %#v", err)
		}
	})
	t.Run("Headers", func(t *testing.T) {
		client := &http.Client{Transport: &http.Transport{ResponseHeaderTimeout: patience}}
		checkStable(t, get(client, server.URL+"?timeout=10s"), get(client, server.URL+"?timeout=32s"))
	})
}

func TestHTTPTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	with := func(change func(*tls.Config)) func() error {
		transport := server.Client().Transport.(*http.Transport).Clone()
		change(transport.TLSClientConfig)
		return get(&http.Client{Transport: transport}, server.URL)
	}
	// The error shows the time to the second, so each try gets a later one.
	ticking := func(now time.Time) func(*tls.Config) {
		return func(c *tls.Config) {
			c.Time = func() time.Time {
				now = now.Add(time.Second)
				return now
			}
		}
	}
	cert := server.Certificate()

	t.Run("Expired", func(t *testing.T) {
		_ = checkNoisy(t, with(ticking(cert.NotAfter)), with(ticking(cert.NotBefore.Add(-time.Hour))))
	})
	t.Run("WrongName", func(t *testing.T) {
		checkStable(t, with(func(c *tls.Config) { c.ServerName = "db-1.test" }), with(func(c *tls.Config) { c.ServerName = "db-2.test" }))
	})
}

// A busyServer refuses every check, as a service does that names the request and counts down.
type busyServer struct {
	grpc_health_v1.UnimplementedHealthServer
	reopens time.Time
}

func (s busyServer) Check(_ context.Context, req *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	return nil, status.Errorf(codes.ResourceExhausted, "%s is busy, retry in %v (request id %s)",
		req.GetService(), time.Until(s.reopens), uuid.NewUUID())
}

func TestGRPC(t *testing.T) {
	call := func(l net.Listener, security credentials.TransportCredentials, service string) func() error {
		return func() error {
			conn, err := grpc.NewClient("passthrough:///"+l.Addr().String(),
				grpc.WithTransportCredentials(security), grpc.WithNoProxy())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close() //nolint:errcheck // The call's error is the one that matters.
			_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service})
			return err
		}
	}

	t.Run("Status", func(t *testing.T) {
		l, server := listen(t), grpc.NewServer()
		grpc_health_v1.RegisterHealthServer(server, busyServer{reopens: time.Now().Add(time.Hour)})
		go server.Serve(l) //nolint:errcheck // It ends with Stop.
		t.Cleanup(server.Stop)

		plain := insecure.NewCredentials()
		if err := checkNoisy(t, call(l, plain, "shard-1"), call(l, plain, "shard-2")); status.Code(err) != codes.ResourceExhausted {
			t.Errorf("status.Code = %v after cleaning", status.Code(err))
		}
	})
	t.Run("ResetInHandshake", func(t *testing.T) {
		resetting := func() net.Listener {
			l := listen(t)
			go func() {
				for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
					_, _ = conn.Read(make([]byte, 1)) // the client has sent its hello, and now only waits
					_ = conn.(*net.TCPConn).SetLinger(0)
					_ = conn.Close()
				}
			}()
			return l
		}
		secure := credentials.NewTLS(&tls.Config{})
		if err := checkNoisy(t, call(resetting(), secure, ""), call(resetting(), secure, "")); status.Code(err) != codes.Unavailable {
			t.Errorf("status.Code = %v after cleaning", status.Code(err))
		}
	})
}
