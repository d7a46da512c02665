package proxy_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// bareUpstream is the environment variable that turns the test binary into a bare proxy.
// It names the kubeconfig of the server behind it.
const bareUpstream = "BARE_PROXY_UPSTREAM"

// startBareProxy starts the peer of the benchmarks: the standard library's reverse proxy
// with nothing added. Like statusquo-proxy, it is a process of its own, and serves TLS.
func startBareProxy(t testing.TB, upstream string) *rest.Config {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := start(t, command(t, []string{bareUpstream + "=" + upstream}, self))
	return &rest.Config{Host: p.await(`(https://\S+)\n`), QPS: -1, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
}

func serveBareProxy(kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	upstream, err := url.Parse(config.Host)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	if proxy.Transport, err = rest.TransportFor(config); err != nil {
		return err
	}
	stopped, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	front := httptest.NewUnstartedServer(proxy)
	front.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.StartTLS()
	fmt.Println(front.URL)
	<-stopped.Done()
	return nil
}
