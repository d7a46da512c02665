//go:build cluster

package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// kubectl talks through the proxy and the real API server to a stub of a kubelet.
func TestClusterKubectl(t *testing.T) {
	env, path := server.New(t), program(t, "KUBEBUILDER_ASSETS", "kubectl")
	runPodOnStubKubelet(t, env)
	p := startProxy(t, env.Kubeconfig(), "--namespace", env.Namespace)

	for protocol, websockets := range map[string]string{"WebSocket": "true", "SPDY": "false"} {
		t.Run(protocol, func(t *testing.T) {
			variables := []string{"KUBECONFIG=" + p.kubeconfig, "KUBECTL_REMOTE_COMMAND_WEBSOCKETS=" + websockets, "KUBECTL_PORT_FORWARD_WEBSOCKETS=" + websockets}
			exec := command(t, variables, path, "exec", "-i", "web", "--", "cat")
			exec.Stdin = strings.NewReader("there and back")
			wantText(t, start(t, exec).succeed(), "there and back")

			forward := start(t, command(t, variables, path, "port-forward", "--address", "127.0.0.1", "web", ":80"))
			conn, err := net.Dial("tcp", forward.await(`Forwarding from (\S+) `))
			must(t, err)
			defer func() { _ = conn.Close() }()
			fmt.Fprintln(conn, "ping")
			if echo, err := bufio.NewReader(conn).ReadString('\n'); echo != "ping\n" {
				t.Errorf("the forwarded port returned %q, %v", echo, err)
			}
		})
	}

	logs := start(t, command(t, []string{"KUBECONFIG=" + p.kubeconfig}, path, "logs", "--follow", "web"))
	logs.await("the first line")
	p.stop()
	logs.succeed()
}

func runPodOnStubKubelet(t *testing.T, env *harness.Env) {
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/", func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintln(w, "the first line")
		streamOf(nil, w, req)
	})
	mux.HandleFunc("/exec/", withStreams("v4.channel.k8s.io", 4, func(streams map[string]httpstream.Stream) {
		_, _ = io.Copy(streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStdin])
		fmt.Fprint(streams[corev1.StreamTypeError], `{"status":"Success"}`)
	}))
	mux.HandleFunc("/portForward/", withStreams("portforward.k8s.io", 2, func(streams map[string]httpstream.Stream) {
		_, _ = io.Copy(streams[corev1.StreamTypeData], streams[corev1.StreamTypeData])
	}))
	kubelet := httptest.NewTLSServer(mux)
	t.Cleanup(kubelet.Close)

	address := kubelet.Listener.Addr().(*net.TCPAddr)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port)
	must(t, env.Client.Create(t.Context(), node))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
	}
	must(t, env.Client.Create(t.Context(), pod))
	pod.Status.Phase = corev1.PodRunning
	must(t, env.Client.Status().Update(t.Context(), pod))
}

// withStreams switches to SPDY, and calls serve once the client has opened count streams.
func withStreams(protocol string, count int, serve func(byType map[string]httpstream.Stream)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if _, err := httpstream.Handshake(req, w, []string{protocol}); err != nil {
			return // It has answered the client.
		}
		opened := make(chan httpstream.Stream, count)
		conn := spdy.NewResponseUpgrader().UpgradeResponse(w, req, func(stream httpstream.Stream, replySent <-chan struct{}) error {
			go func() {
				<-replySent
				opened <- stream
			}()
			return nil
		})
		if conn == nil {
			return
		}
		defer func() { _ = conn.Close() }()
		streams := map[string]httpstream.Stream{}
		for range count {
			stream := <-opened
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		}
		serve(streams)
		for _, stream := range streams {
			_ = stream.Close()
		}
		<-conn.CloseChan()
	}
}
